package org.libsadapt.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import org.libsadapt.storage.Journal;

/** Takes the runtime's standard error and exit code to the journal, since Android would not. */
final class ErrorOutput extends Thread {
  private static final String ERROR = "error: ";
  private static final int DYING_MILLISECONDS = 2000;

  private final Process process;
  private final Journal journal;
  private volatile String last = "";

  ErrorOutput(Process process, Journal journal) {
    this.process = process;
    this.journal = journal;
    setDaemon(true);
    start();
  }

  @Override
  public void run() {
    try (BufferedReader lines =
             new BufferedReader(new InputStreamReader(process.getErrorStream(), UTF_8))) {
      for (String line; (line = lines.readLine()) != null;) {
        journal.add("runtime: " + line);
        if (line.startsWith(ERROR) || !last.startsWith(ERROR))
          last = line;
      }
    } catch (IOException closed) {
      // The runtime was ended from this side, and has no more to say.
    }
    try {
      journal.add("the runtime ended with code " + process.waitFor());
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** The last words of a runtime that is ending. */
  String last() {
    try {
      join(DYING_MILLISECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    return last.startsWith(ERROR) ? last.substring(ERROR.length()) : last;
  }
}
