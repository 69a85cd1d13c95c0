package org.libsadapt.field;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.storage.Disk;

/** Replies to the page's requests, and takes what the operator picks. Use it from one thread. */
public final class Screen {
  /** The window around the page. A choice is made later, and comes to one of the methods below. */
  public interface Window {
    Field field() throws IOException, JSONException;

    void chooseFiles();

    void chooseFolder();

    void chooseExport();
  }

  /** Where an export goes. */
  public interface Destination {
    OutputStream open() throws IOException;
  }

  private final Window window;
  // For the page's next look at the state.
  private JSONObject news = new JSONObject();

  public Screen(Window window) {
    this.window = window;
  }

  /** The script that gives the page its reply. It never throws: a failure is an `error`. */
  public String reply(int ticket, String request) {
    String reply;
    try {
      reply = dispatch(new JSONObject(request)).toString();
    } catch (IOException | JSONException | RuntimeException error) {
      reply = "{\"error\":" + JSONObject.quote(cause(error)) + "}";
    }
    // JSON allows these two in a string, and older JavaScript does not.
    reply = reply.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029");
    return "receive(" + ticket + "," + reply + ")";
  }

  private JSONObject dispatch(JSONObject request) throws IOException, JSONException {
    Field field = window.field();
    JSONObject reply = new JSONObject();
    switch (request.getString("op")) {
      case "state":
        reply = field.state().put("news", news);
        news = new JSONObject();
        return reply;
      case "answer":
        return field.answer(request.getLong("id"), request.optDouble("from", -Float.MAX_VALUE),
            request.optDouble("to", Float.MAX_VALUE));
      case "answers":
        return reply.put("rows", field.answers(request.getInt("first"), request.getInt("end")));
      case "decisions":
        return reply.put("rows", field.decisions(request.getInt("first"), request.getInt("end")));
      case "label":
        return reply.put("used", field.label(request.getLong("id"), request.getString("label")));
      case "licences":
        byte[] text = Disk.read(field.platform().asset("licences.txt"));
        return reply.put("text", new String(text, UTF_8));
      default:
        order(field, request);
        return reply;
    }
  }

  private void order(Field field, JSONObject request) throws IOException, JSONException {
    String op = request.getString("op");
    if (op.equals("adapt")) {
      field.adapt();
    } else if (op.equals("pause")) {
      field.pause(request.getBoolean("paused"));
    } else if (op.equals("rollback")) {
      field.rollBack(request.getLong("generation"));
    } else if (op.equals("unwatch")) {
      field.watch("");
    } else if (op.equals("choose_files")) {
      window.chooseFiles();
    } else if (op.equals("choose_folder")) {
      window.chooseFolder();
    } else if (op.equals("choose_export")) {
      window.chooseExport();
    } else {
      throw new IOException("unknown request " + op);
    }
  }

  public void open(Document document) {
    try {
      window.field().open(document);
      tell("opened", document.name);
    } catch (IOException | JSONException | RuntimeException error) {
      fail(document.name + " was not answered", error);
    }
  }

  public void watch(String address) {
    try {
      window.field().watch(address);
    } catch (IOException | JSONException | RuntimeException error) {
      fail("The folder is not watched", error);
    }
  }

  public void export(Destination destination) {
    try {
      Field field = window.field();
      try (OutputStream table = destination.open()) {
        field.export(table);
      }
      tell("notice", "The history was exported.");
    } catch (IOException | JSONException | RuntimeException error) {
      fail("The export is not complete", error);
    }
  }

  /** Tells the operator that something has gone wrong. */
  public void fail(String outcome, Exception error) {
    tell("failure", (news.optString("failure") + "\n" + outcome + ": " + cause(error)).trim());
  }

  private void tell(String kind, String text) {
    try {
      news.put(kind, text);
    } catch (JSONException onlyForNumbers) {
      throw new AssertionError(onlyForNumbers);
    }
  }

  private static String cause(Exception error) {
    boolean foreseen = error instanceof IOException && error.getMessage() != null;
    return foreseen ? error.getMessage() : error.toString();
  }
}
