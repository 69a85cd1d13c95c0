package org.libsadapt.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Date;

/** What has gone wrong lately. The system's log is soon written over, so a file has it too. */
public final class Journal {
  /** The system's log. */
  public interface Sink {
    void log(String line);
  }

  private static final int LARGEST_BYTES = 64 << 10;

  private final File newer, older;
  private final Sink sink;

  public Journal(File folder, Sink sink) {
    newer = new File(folder, "journal.txt");
    older = new File(folder, "journal-older.txt");
    this.sink = sink;
  }

  public synchronized void add(String line) {
    sink.log(line);
    if (newer.length() > LARGEST_BYTES)
      newer.renameTo(older);
    try (FileOutputStream file = new FileOutputStream(newer, true)) {
      file.write((new Date() + " " + line + "\n").getBytes(UTF_8));
    } catch (IOException fullDisk) {
      // The system's log has it.
    }
  }

  public synchronized String text() throws IOException {
    StringBuilder text = new StringBuilder();
    for (File file : new File[] {older, newer})
      text.append(file.exists() ? new String(Disk.read(file), UTF_8) : "");
    return text.toString();
  }
}
