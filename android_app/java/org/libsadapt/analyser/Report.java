package org.libsadapt.analyser;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.storage.Journal;

/** What the developers need to know of a failure. It can be written when nothing else works. */
final class Report {
  static final String NAME = "libsadapt-report.log";

  private Report() {}

  /** Closes the file. */
  static void write(Screen.Window window, Journal journal, OutputStream file) throws IOException {
    try (OutputStream open = file) {
      String text = "== The app\n" + stateOf(window) + "\n\n== Errors\n" + journal.text()
          + "\n== The phone\n" + window.platform().describe();
      open.write(text.getBytes(UTF_8));
    }
  }

  /** It leaves out the spots, with their sites, notes and positions. */
  private static String stateOf(Screen.Window window) {
    try {
      String[] told = {"problem", "status", "opened", "gathering"};
      return new JSONObject(window.analyser().state(), told).toString(1);
    } catch (IOException | JSONException | RuntimeException error) {
      return error.toString();
    }
  }
}
