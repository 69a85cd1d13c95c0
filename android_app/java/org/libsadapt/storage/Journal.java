package org.libsadapt.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.json.JSONException;
import org.json.JSONObject;

/**
 * A file that only grows: on each line a CRC-32, a kind and a JSON object.
 *
 * <p>Lines that are added count once another is committed after them. What follows the last such
 * line when the file is opened was left by a crash, and is cut off. A damaged line is passed over.
 */
final class Journal {
  interface Reader {
    /** Returns whether lines of this kind are committed, as opposed to added. */
    boolean take(long position, String kind, String json) throws IOException, JSONException;
  }

  private static final int CHECK_DIGITS = 8, USUAL_LINE_BYTES = 2048;

  private final RandomAccessFile file;
  private long committed, end;

  Journal(File path, Reader reader) throws IOException, JSONException {
    file = new RandomAccessFile(path, "rw");
    try {
      end = file.length();
      long position = 0;
      for (byte[] bytes; (bytes = lineAt(position)) != null; position += bytes.length + 1) {
        String[] line = open(bytes);
        if (line != null && reader.take(position, line[0], line[1])) {
          committed = position + bytes.length + 1;
        }
      }
    } catch (IOException | JSONException error) {
      file.close();
      throw error;
    }
    abandon();
  }

  /** Where the next line will begin. A line's position never changes, and so is its id. */
  long end() {
    return end;
  }

  long add(String kind, JSONObject fields) throws IOException {
    byte[] body = (kind + " " + fields).getBytes(UTF_8);
    byte[] line = (check(body, 0) + " " + kind + " " + fields + "\n").getBytes(UTF_8);
    file.seek(end);
    file.write(line);
    end += line.length;
    return end - line.length;
  }

  /** Adds a line, and puts it on storage after those before it. If it throws, none counts. */
  long commit(String kind, JSONObject fields) throws IOException {
    try {
      if (end > committed)
        file.getFD().sync();
      long position = add(kind, fields);
      file.getFD().sync();
      committed = end;
      return position;
    } finally {
      abandon();
    }
  }

  /** Drops the lines that were added since the last commit. */
  void abandon() throws IOException {
    end = committed;
    if (file.length() > end)
      file.setLength(end);
  }

  JSONObject read(long position) throws IOException, JSONException {
    byte[] bytes = lineAt(position);
    String[] line = bytes == null ? null : open(bytes);
    if (line == null)
      throw new IOException("the history is damaged; open the app again");
    return new JSONObject(line[1]);
  }

  /** The bytes before the next line break, or null if there is none. */
  private byte[] lineAt(long position) throws IOException {
    for (int size = USUAL_LINE_BYTES;; size *= 2) {
      byte[] bytes = new byte[(int) Math.min(size, end - position)];
      file.seek(position);
      file.readFully(bytes);
      for (int length = 0; length < bytes.length; length++) {
        if (bytes[length] == '\n')
          return Arrays.copyOf(bytes, length);
      }
      if (bytes.length < size)
        return null;
    }
  }

  /** An intact line's kind and JSON, or null. */
  private static String[] open(byte[] line) {
    int start = CHECK_DIGITS + 1;
    if (line.length <= start)
      return null;
    if (!check(line, start).equals(new String(line, 0, CHECK_DIGITS, UTF_8)))
      return null;
    return new String(line, start, line.length - start, UTF_8).split(" ", 2);
  }

  private static String check(byte[] bytes, int start) {
    CRC32 crc = new CRC32();
    crc.update(bytes, start, bytes.length - start);
    return Long.toHexString(crc.getValue() | 1L << 32).substring(1);
  }
}
