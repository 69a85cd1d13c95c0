package org.libsadapt.analyser;

import static org.libsadapt.protocol.Session.request;

import java.io.File;
import java.io.IOException;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Refusal;
import org.libsadapt.protocol.Session;
import org.libsadapt.reading.ShotFile;
import org.libsadapt.storage.Settings;

/**
 * A check or a standardization, until the operator has taken enough shots.
 *
 * <p>The runtime stores the shots, and the settings say which standard is being shot, so it
 * outlasts a kill of either.
 */
final class StandardShots {
  private static final int FRAME_BYTES = 1 << 20, FRAME_ROWS = 256;
  // The runtime's request for the shots that follow, with its `op`.
  private static final String SETTING = "standard";

  private final Settings settings;
  private JSONObject fault;

  StandardShots(Settings settings) {
    this.settings = settings;
  }

  /**
   * The files that follow are of the order's `standard`, unless the runtime refuses it. With
   * `first` it begins a check or a standardization anew, and with `replaces` it corrects an earlier
   * one.
   */
  void begin(Session session, JSONObject order) throws IOException, JSONException {
    JSONObject standard = order.getJSONObject("standard");
    standard.put("op", order.getString("purpose")).put("more", true);
    JSONObject entered = new JSONObject(standard.toString()).put("replaces", order.opt("replaces"));
    session.ask(entered.put("first", current() == null || order.optBoolean("first")));
    follow(session, standard.getString("op"));
  }

  /** Leaves out a standard that was added and never shot. */
  void leaveOut(Session session, int place) throws IOException, JSONException {
    String purpose = purpose();
    session.ask(request(purpose).put("more", true).put("replaces", place));
    follow(session, purpose);
  }

  /** Makes the last of the runtime's standards the one that is being shot. */
  private void follow(Session session, String purpose) throws IOException, JSONException {
    JSONArray all = session.status().getJSONObject("under_way").getJSONArray("standards");
    JSONObject last = all.getJSONObject(all.length() - 1);
    JSONObject standard = request(purpose).put("more", true).put("standard", last.get("name"));
    standard.put("label", last.get("label")).put("certificate", last.get("certificate"));
    settings.set(SETTING, standard.put("since", System.currentTimeMillis()));
    fault = null;
  }

  private String purpose() throws IOException, JSONException {
    if (current() == null)
      throw new IOException("no check or standardization is under way");
    return current().getString("op");
  }

  /** The standard that is being shot, or null. */
  JSONObject current() {
    return settings.object(SETTING);
  }

  /** Sends a file's shots, unless it has a `cause` for not being used, or comes too late. */
  void add(Session session, JSONObject standard, File file, String source, String cause)
      throws IOException, JSONException {
    if (current() == null || !current().get("op").equals(standard.get("op")))
      return;
    try {
      if (cause == null)
        send(session, new JSONObject(standard.toString()), file);
    } catch (Refusal refusal) {
      cause = refusal.getMessage();
    }
    if (cause != null)
      fault = new JSONObject().put("source", source).put("error", cause);
  }

  /** Null if nothing is being gathered. The runtime's status has the shots so far. */
  JSONObject describe() throws JSONException {
    if (current() == null)
      return null;
    JSONObject gathering = new JSONObject().put("purpose", current().get("op"));
    return gathering.put("standard", current().get("standard")).put("fault", fault);
  }

  /** The runtime's verdict. If it throws, the shots are still there. */
  JSONObject submit(Session session) throws IOException, JSONException {
    JSONObject verdict = session.ask(request(purpose()));
    clear();
    return verdict;
  }

  void cancel(Session session) throws IOException, JSONException {
    if (current() != null)
      session.ask(request(current().getString("op")).put("discard", true));
    clear();
  }

  private void clear() throws IOException, JSONException {
    settings.set(SETTING, null);
    fault = null;
  }

  private static void send(Session session, JSONObject request, File path)
      throws IOException, JSONException {
    try (ShotFile file = new ShotFile(path)) {
      session.setAxis(file.axis);
      int fit = Math.max(1, Math.min(FRAME_ROWS, FRAME_BYTES / (4 * file.channels)));
      for (int first = 0; first < file.shots; first += fit) {
        int end = Math.min(file.shots, first + fit);
        JSONArray positions = new JSONArray(), saturated = new JSONArray();
        for (int row = first; row < end; row++) {
          positions.put(file.oneSpot ? row : -1);
          saturated.put(file.isSaturated(row) ? 1 : 0);
        }
        request.put("shots", positions).put("saturated", saturated);
        session.exchange(request, file.rows(first, end - first));
      }
    }
  }
}
