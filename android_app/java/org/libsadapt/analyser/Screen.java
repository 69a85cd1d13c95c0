package org.libsadapt.analyser;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Locale;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.export.Exported;
import org.libsadapt.protocol.Refusal;
import org.libsadapt.storage.Disk;

/** Replies to the page's requests, and takes what the operator picks. Use it from one thread. */
public final class Screen {
  /** The window around the page. A choice is made later, and comes to one of the methods below. */
  public interface Window {
    Platform platform();

    Analyser analyser() throws IOException;

    void chooseFiles();

    void chooseFolder();

    /** `name` is a suggestion. The choice comes to `export`, with `what` as it is here. */
    void chooseExport(Exported what, String name);

    void askToLocate();

    /** While a folder is watched the screen stays on, and positions need a running receiver. */
    void sustain(boolean watching, boolean locating);
  }

  /** Where an export goes. */
  public interface Destination {
    OutputStream open() throws IOException;
  }

  private final Window window;
  // For the page's next look at the state.
  private JSONObject news = new JSONObject();
  private String lastRecorded;

  public Screen(Window window) {
    this.window = window;
  }

  /** The script that gives the page its reply. It never throws: a failure is an `error`. */
  public String reply(int ticket, String request) {
    String reply;
    try {
      reply = dispatch(new JSONObject(request)).toString();
    } catch (IOException | JSONException | RuntimeException error) {
      record
      (error);
      reply = "{\"error\":" + JSONObject.quote(cause(error)) + "}";
    }
    // JSON allows these two in a string, and older JavaScript does not.
    reply = reply.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029");
    return "receive(" + ticket + "," + reply + ")";
  }

  private JSONObject dispatch(JSONObject request) throws IOException, JSONException {
    switch (request.getString("op")) {
      case "licences":
        byte[] text = Disk.read(window.platform().asset("licences.txt"));
        return new JSONObject().put("text", new String(text, UTF_8));
      case "choose_report":
        window.chooseExport(Exported.REPORT, Report.NAME);
        return new JSONObject();
      case "page_error":
        window.platform().journal().add("page: " + request.getString("error"));
        return new JSONObject();
      default:
        return dispatch(request, window.analyser());
    }
  }

  private JSONObject dispatch(JSONObject request, Analyser analyser)
      throws IOException, JSONException {
    switch (request.getString("op")) {
      case "state":
        return state(analyser);
      case "trace":
        return analyser.trace(request.getLong("first"), request.getLong("last"),
            request.optDouble("from", -Float.MAX_VALUE), request.optDouble("to", Float.MAX_VALUE));
      case "submit_standards":
        return analyser.submitStandards();
      case "begin_standard":
        analyser.beginStandard(request);
        break;
      case "leave_out_standard":
        analyser.leaveOutStandard(request.getInt("place"));
        break;
      case "choose_analytes":
        analyser.chooseAnalytes(request.getJSONArray("analytes"));
        break;
      case "cancel_standards":
        analyser.cancelStandards();
        break;
      case "set_sample":
        analyser.setSample(request.getString("site").trim(), request.getString("sample").trim());
        break;
      case "record_position":
        analyser.recordPosition(request.getBoolean("on"));
        if (request.getBoolean("on"))
          window.askToLocate();
        break;
      case "retrain":
        analyser.orderRetraining();
        break;
      case "unwatch":
        analyser.watch("");
        break;
      case "choose_files":
        window.chooseFiles();
        break;
      case "choose_folder":
        window.chooseFolder();
        break;
      case "choose_export":
        Exported what =
            Exported.valueOf(request.optString("what", "answers").toUpperCase(Locale.ROOT));
        window.chooseExport(what, analyser.nameOf(what.begin()));
        break;
      default:
        return analyser.relay(request);
    }
    return new JSONObject();
  }

  private JSONObject state(Analyser analyser) throws JSONException {
    boolean more = false;
    try {
      more = analyser.catchUp();
    } catch (IOException noRuntime) {
      // The state gives the cause.
    }
    JSONObject state = analyser.state().put("more", more).put("news", news);
    news = new JSONObject();
    window.sustain(state.has("folder"), state.has("located"));
    return state;
  }

  /** Takes the addresses of picked or shared files. `answerOpened` then answers them. */
  public void open(List<String> addresses) {
    try {
      window.analyser().open(addresses);
      tell("opened", "");
    } catch (IOException | JSONException | RuntimeException error) {
      fail("The files were not opened", error);
    }
  }

  /** Works for a moment. Returns whether to call it again. */
  public boolean answerOpened() {
    try {
      return window.analyser().answerOpened();
    } catch (IOException | JSONException | RuntimeException error) {
      fail("Some files are still waiting", error);
      return false;
    }
  }

  public void watch(String address) {
    try {
      window.analyser().watch(address);
    } catch (IOException | JSONException | RuntimeException error) {
      fail("The folder is not watched", error);
    }
  }

  public void export(Exported what, Destination destination) {
    try {
      if (what == Exported.REPORT) {
        Report.write(window, window.platform().journal(), destination.open());
        tell("notice", "The report was saved. Please send it to libsadapt's developers.");
        return;
      }
      window.analyser().write(what.begin(), destination.open());
      tell("notice", "The " + what.name().toLowerCase(Locale.ROOT) + " were exported.");
    } catch (IOException | JSONException | RuntimeException error) {
      fail("The export is not complete", error);
    }
  }

  /** Tells the operator that something has gone wrong. */
  public void fail(String outcome, Exception error) {
    record
    (error);
    tell("failure", (news.optString("failure") + "\n" + outcome + ": " + cause(error)).trim());
  }

  /** A refusal is the operator's to read. The page asks every second, so a fault is noted once. */
  private void record(Exception error) {
    if (error instanceof Refusal || error.toString().equals(lastRecorded))
      return;
    lastRecorded = error.toString();
    StringWriter trace = new StringWriter();
    error.printStackTrace(new PrintWriter(trace));
    window.platform().journal().add(trace.toString().trim());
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
