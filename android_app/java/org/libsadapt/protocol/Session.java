package org.libsadapt.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.json.JSONException;
import org.json.JSONObject;

/** A running runtime, and the conversation with it. docs/formats.md describes the protocol. */
public final class Session implements Closeable {
  private static final int PROTOCOL = 1;
  private static final int LARGEST_REPLY = 16 << 20;
  private static final byte[] NO_DATA = {};

  /** What the model has: its id, classes, oxides and so on. */
  public final JSONObject hello;

  private final Process process;
  private final DataInputStream replies;
  private final OutputStream requests;
  private final Complaints complaints;
  private byte[] axis;

  public Session(List<String> command) throws IOException, JSONException {
    ProcessBuilder builder = new ProcessBuilder(command);
    // Android's variables for its own loader would mislead glibc's.
    builder.environment().clear();
    process = builder.start();
    replies = new DataInputStream(process.getInputStream());
    requests = process.getOutputStream();
    complaints = new Complaints(process.getErrorStream());
    try {
      hello = ask(request("hello").put("protocol", PROTOCOL));
    } catch (IOException error) {
      close();
      throw error;
    }
  }

  public static JSONObject request(String op) throws JSONException {
    return new JSONObject().put("op", op);
  }

  public JSONObject ask(JSONObject request) throws IOException, JSONException {
    return ask(request, NO_DATA);
  }

  /** Throws a Refusal if the runtime carries on, and another IOException if it has ended. */
  public JSONObject ask(JSONObject request, byte[] data) throws IOException, JSONException {
    JSONObject reply;
    try {
      write(request.toString().getBytes(UTF_8), data);
      reply = read();
    } catch (IOException | JSONException error) {
      throw new IOException(ending(), error);
    }
    if (reply.has("error"))
      throw new Refusal(reply.getString("error"));
    return reply;
  }

  /** Sets the axis of the spectra that follow: f64 wavelengths in nm. */
  public void setAxis(byte[] wavelengths) throws IOException, JSONException {
    if (Arrays.equals(wavelengths, axis))
      return;
    axis = null;
    ask(request("axis"), wavelengths);
    axis = wavelengths;
  }

  public boolean isAlive() {
    try {
      process.exitValue();
      return false;
    } catch (IllegalThreadStateException running) {
      return true;
    }
  }

  /** Returns once the runtime has gone, so that another may take its state folder. */
  @Override
  public void close() {
    process.destroy();
    awaitExit();
  }

  private void write(byte[] json, byte[] data) throws IOException {
    requests.write(littleEndian(new byte[8]).putInt(json.length).putInt(data.length).array());
    requests.write(json);
    requests.write(data);
    requests.flush();
  }

  private JSONObject read() throws IOException, JSONException {
    ByteBuffer lengths = littleEndian(readBytes(8));
    byte[] json = readBytes(lengths.getInt());
    // The data repeat, as numbers, the log entries that the JSON has with names.
    readBytes(lengths.getInt());
    return new JSONObject(new String(json, UTF_8));
  }

  private byte[] readBytes(int count) throws IOException {
    if (count < 0 || count > LARGEST_REPLY)
      throw new IOException("not a frame");
    byte[] bytes = new byte[count];
    replies.readFully(bytes);
    return bytes;
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private String ending() {
    String said = complaints.last();
    process.destroy();
    return "the runtime stopped with code " + awaitExit() + (said.isEmpty() ? "" : ": " + said);
  }

  private int awaitExit() {
    try {
      return process.waitFor();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return -1;
    }
  }
}
