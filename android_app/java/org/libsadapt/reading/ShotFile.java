package org.libsadapt.reading;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A file in the inbox format, in which the app also keeps spectra. See docs/formats.md. */
public final class ShotFile implements Closeable {
  static final int MOST_CHANNELS = 524_288;
  private static final byte[] MAGIC = "LIBSSHOT".getBytes(UTF_8);
  private static final int FORMAT = 1, HEADER_BYTES = 24, MOST_SHOTS = 100_000;
  private static final int ONE_SPOT = 1, HAS_ORIGIN = 2, HAS_MARKS = 4, ORIGIN_BYTES = 1024;

  public final int channels, shots;
  /** Whether the rows are successive shots at one spot. */
  public final boolean oneSpot;
  /** f64 wavelengths, as the protocol sends them. */
  public final byte[] axis;
  /** Where the shots first came from, if the file says. Otherwise empty, and 0. */
  public final String source;
  public final long firstIndex;

  private final RandomAccessFile file;
  private final byte[] marks;

  /** Checks the header against the file's size before it allocates anything. */
  public ShotFile(File path) throws IOException {
    file = new RandomAccessFile(path, "r");
    try {
      require(file.length() >= HEADER_BYTES, "it ends inside its header");
      require(Arrays.equals(read(0, MAGIC.length), MAGIC), "it does not begin with LIBSSHOT");
      ByteBuffer header = numbers(read(MAGIC.length, HEADER_BYTES - MAGIC.length));
      int format = header.getInt(), flags = header.getInt();
      require(
          format == FORMAT && (flags & ~(ONE_SPOT | HAS_ORIGIN | HAS_MARKS)) == 0, "it is in a newer format");
      oneSpot = (flags & ONE_SPOT) != 0;
      channels = header.getInt();
      shots = header.getInt();
      require(channels >= 2 && channels <= MOST_CHANNELS, "it must have 2 to 524,288 channels");
      require(shots >= 1 && shots <= MOST_SHOTS, "it must have 1 to 100,000 shots");
      int originBytes = (flags & HAS_ORIGIN) != 0 ? ORIGIN_BYTES : 0;
      int markBytes = (flags & HAS_MARKS) != 0 ? shots : 0;
      long marksEnd = offsetOf(shots) + markBytes;
      require(file.length() >= marksEnd + originBytes, "it is shorter than its header says");
      require(file.length() == marksEnd + originBytes, "it is longer than its header says");
      axis = read(HEADER_BYTES, 8 * channels);
      marks = Arrays.copyOf(read(offsetOf(shots), markBytes), shots);
      byte[] origin = Arrays.copyOf(read(marksEnd, originBytes), ORIGIN_BYTES);
      firstIndex = numbers(origin).getInt() & 0xffffffffL;
      source = new String(origin, 4, ORIGIN_BYTES - 4, UTF_8).split("\0", 2)[0];
    } catch (IOException error) {
      file.close();
      throw error;
    }
  }

  /** Whether a file claims to be in this format. */
  public static boolean isOne(File path) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path, "r")) {
      byte[] start = new byte[MAGIC.length];
      return file.read(start) == start.length && Arrays.equals(start, MAGIC);
    }
  }

  static byte[] encode(double[] wavelength, double[] intensity) {
    ByteBuffer bytes = numbers(new byte[HEADER_BYTES + 12 * wavelength.length]);
    bytes.put(MAGIC).putInt(FORMAT).putInt(0).putInt(wavelength.length).putInt(1);
    for (double nanometres : wavelength) bytes.putDouble(nanometres);
    for (double value : intensity) bytes.putFloat((float) value);
    return bytes.array();
  }

  /** f32 intensities, as the protocol sends them. */
  public byte[] rows(int first, int count) throws IOException {
    return read(offsetOf(first), 4 * channels * count);
  }

  /** Whether the instrument says that a shot clipped. */
  public boolean isSaturated(int row) {
    return marks[row] != 0;
  }

  /** A view of an axis or of rows, to take their numbers from. */
  public static ByteBuffer numbers(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private long offsetOf(long row) {
    return HEADER_BYTES + channels * (8 + 4 * row);
  }

  private byte[] read(long offset, int count) throws IOException {
    byte[] bytes = new byte[count];
    file.seek(offset);
    file.readFully(bytes);
    return bytes;
  }

  private static void require(boolean holds, String otherwise) throws Unusable {
    if (!holds)
      throw new Unusable(otherwise);
  }
}
