package org.libsadapt.field;

import static org.libsadapt.protocol.Session.request;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Session;
import org.libsadapt.storage.Settings;

/** Has a runtime ready when one is needed. Android may kill an app's child at any time. */
final class Supervisor {
  private static final long RETRY_NANOSECONDS = 10_000_000_000L;
  // The log only repeats the history. This is room for one reminder.
  private static final int LOG_BYTES = 8 << 20;

  private final Platform platform;
  private final Settings settings;
  private final Reminder reminder;
  private final ModelFolder model;
  private Session session;
  private IOException failure;
  private long failedAt;

  Supervisor(Platform platform, Settings settings, Reminder reminder) {
    this.platform = platform;
    this.settings = settings;
    this.reminder = reminder;
    model = new ModelFolder(platform);
  }

  Session session() throws IOException, JSONException {
    if (session != null && session.isAlive())
      return session;
    stop();
    if (failure != null && System.nanoTime() - failedAt < RETRY_NANOSECONDS)
      throw failure;
    try {
      session = start();
      prepare();
      failure = null;
      return session;
    } catch (IOException error) {
      stop();
      failure = error;
      failedAt = System.nanoTime();
      throw error;
    }
  }

  void stop() {
    if (session != null)
      session.close();
    session = null;
  }

  /** Drops any running adaptation, and starts none until the hold is lifted. */
  static void hold(Session session, boolean held) throws IOException, JSONException {
    session.ask(request("hold").put("held", held));
  }

  /** Lets the runtime drop its log. The history is the record, and the log would only fill. */
  static void releaseLog(Session session) throws IOException, JSONException {
    JSONObject log = session.ask(request("status")).getJSONObject("log");
    session.ask(request("acknowledge").put("through", log.getLong("last")));
  }

  private Session start() throws IOException, JSONException {
    try {
      return new Session(command());
    } catch (IOException error) {
      // The runtime checks every hash, and a damaged copy is the one cause that can be mended.
      model.discard();
      return new Session(command());
    }
  }

  private List<String> command() throws IOException, JSONException {
    List<String> command = new ArrayList<>(platform.runtimeCommand());
    String state = new File(platform.home(), "state").getPath();
    command.addAll(Arrays.asList(model.unpacked().getPath(), "--state", state, "--idle", "never"));
    command.addAll(Arrays.asList("--log-bytes", Integer.toString(LOG_BYTES)));
    return command;
  }

  private void prepare() throws IOException, JSONException {
    // Held, so that it does not calibrate to each past state of the instrument in turn.
    hold(session, true);
    releaseLog(session);
    reminder.remind(session);
    releaseLog(session);
    // A hold outlasts the runtime, so one that a crash left behind is lifted here.
    hold(session, settings.paused());
  }
}
