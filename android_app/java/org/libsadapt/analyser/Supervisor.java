package org.libsadapt.analyser;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.json.JSONException;
import org.libsadapt.protocol.Session;
import org.libsadapt.upgrade.OldHistory;

/** Has a runtime ready when one is needed. Android may kill an app's child at any time. */
final class Supervisor {
  private static final long RETRY_NANOSECONDS = 10_000_000_000L;
  // The log is the app's history: no answer is ever acknowledged, so nothing is dropped.
  private static final long LOG_BYTES = 1_000_000_000_000L;

  private final Platform platform;
  private final File inbox;
  private final OldHistory oldHistory;
  private final ModelFolder model;
  private Session session;
  private IOException failure;
  private long failedAt;

  Supervisor(Platform platform, File inbox, OldHistory oldHistory) {
    this.platform = platform;
    this.inbox = inbox;
    this.oldHistory = oldHistory;
    model = new ModelFolder(platform);
  }

  Session session() throws IOException, JSONException {
    if (session != null && session.isAlive())
      return session;
    stop();
    if (failure != null && System.nanoTime() - failedAt < RETRY_NANOSECONDS)
      throw failure;
    try {
      oldHistory.clearWay();
      Session started = start();
      try {
        oldHistory.moveInto(started);
        session = started;
      } finally {
        // One that took new spectra now would put them in the midst of the old.
        if (session == null)
          started.close();
      }
      failure = null;
      return session;
    } catch (IOException error) {
      platform.journal().add("the runtime did not start: " + error);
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

  private Session start() throws IOException, JSONException {
    try {
      return new Session(command(), platform.journal());
    } catch (IOException error) {
      // The runtime checks every hash, and a damaged copy is the one cause that can be mended.
      model.discard();
      return new Session(command(), platform.journal());
    }
  }

  private List<String> command() throws IOException, JSONException {
    List<String> command = new ArrayList<>(platform.runtimeCommand());
    String state = new File(platform.home(), "state").getPath();
    command.addAll(Arrays.asList(model.unpacked().getPath(), "--state", state, "--idle", "never"));
    command.addAll(Arrays.asList("--inbox", inbox.getPath(), "--log-bytes", "" + LOG_BYTES));
    return command;
  }
}
