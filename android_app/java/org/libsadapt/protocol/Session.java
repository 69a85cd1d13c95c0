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
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.storage.Journal;

/** A running runtime, and the requests to it. docs/formats.md describes the protocol. */
public final class Session implements Closeable {
  private static final int PROTOCOL = 2;
  private static final int LARGEST_REPLY = 64 << 20;
  private static final byte[] NO_DATA = {};

  /** What the model has: its id, classes, analytes and so on. */
  public final JSONObject hello;

  private final Process process;
  private final DataInputStream replies;
  private final OutputStream requests;
  private final ErrorOutput errors;
  private byte[] axis;

  public Session(List<String> command, Journal journal) throws IOException, JSONException {
    ProcessBuilder builder = new ProcessBuilder(command);
    // Android's variables for its own loader would mislead glibc's.
    builder.environment().clear();
    process = builder.start();
    replies = new DataInputStream(process.getInputStream());
    requests = process.getOutputStream();
    errors = new ErrorOutput(process, journal);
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
    return exchange(request, NO_DATA).fields;
  }

  public Reply fetch(JSONObject request) throws IOException, JSONException {
    return exchange(request, NO_DATA);
  }

  /** Throws a Refusal if the runtime carries on, and another IOException if it has ended. */
  public Reply exchange(JSONObject request, byte[] data) throws IOException, JSONException {
    Reply reply;
    try {
      write(request.toString().getBytes(UTF_8), data);
      reply = read();
    } catch (IOException | JSONException error) {
      throw new IOException(ending(), error);
    }
    if (reply.fields.has("error"))
      throw new Refusal(reply.fields.getString("error"));
    return reply;
  }

  public JSONObject status() throws IOException, JSONException {
    return ask(request("status"));
  }

  /** The entries that a `log` request finds. */
  public JSONArray entries(JSONObject query) throws IOException, JSONException {
    JSONArray entries = new JSONArray();
    for (String line : new String(fetch(query).data, UTF_8).split("\n")) {
      if (!line.isEmpty())
        entries.put(new JSONObject(line));
    }
    return entries;
  }

  /** The log's entry for the newest spot, or null. */
  public JSONObject newestSpot() throws IOException, JSONException {
    return entries(request("log").put("spots", true).put("before", 0).put("limit", 1))
        .optJSONObject(0);
  }

  /** Sets the axis of the spectra that follow: f64 wavelengths in nm. */
  public void setAxis(byte[] wavelengths) throws IOException, JSONException {
    if (Arrays.equals(wavelengths, axis))
      return;
    axis = null;
    exchange(request("axis"), wavelengths);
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

  private Reply read() throws IOException, JSONException {
    ByteBuffer lengths = littleEndian(readBytes(8));
    byte[] json = readBytes(lengths.getInt());
    return new Reply(new JSONObject(new String(json, UTF_8)), readBytes(lengths.getInt()));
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
    String said = errors.last();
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
