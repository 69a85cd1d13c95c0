package org.libsadapt.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.KeptShots;
import org.libsadapt.protocol.Refusal;
import org.libsadapt.protocol.Session;

/**
 * The kept spectra as recorded, with their labels, origins and answers, in an .npz that `train`
 * takes.
 *
 * <p>An .npz has one axis, so spectra on several become a .zip with an .npz for each.
 */
final class SpectraExport implements Export {
  private static final int FORMAT = 3;
  private static final String[] TEXTS = {
      "label", "source", "name", "sample", "site", "fired", "answer", "warning", "correction"};
  private static final String[] NUMBERS = {"x", "y", "latitude", "longitude"};

  private long lastWritten;

  @Override
  public String name(Session session) throws IOException, JSONException {
    return byAxis(session).size() == 1 ? "libs-spectra.npz" : "libs-spectra.zip";
  }

  @Override
  public void write(Session session, OutputStream file) throws IOException, JSONException {
    lastWritten = session.status().getJSONObject("kept").getLong("last");
    Map<ByteBuffer, List<JSONObject>> axes = byAxis(session);
    ShotFacts facts = new ShotFacts(session);
    OutputStream buffered = new BufferedOutputStream(file, 1 << 16);
    ZipOutputStream zip = axes.size() == 1 ? null : new ZipOutputStream(buffered);
    int number = 0;
    for (Map.Entry<ByteBuffer, List<JSONObject>> axis : axes.entrySet()) {
      if (zip != null) {
        zip.setLevel(Deflater.NO_COMPRESSION);
        zip.putNextEntry(new ZipEntry("libs-spectra-" + ++number + ".npz"));
      }
      Npz npz = new Npz(zip == null ? buffered : zip);
      writeSpectra(npz, session, axis.getKey(), axis.getValue());
      Set<String> corrections = new TreeSet<>();
      for (JSONObject shot : axis.getValue()) {
        if (facts.addTo(shot).has("correction"))
          corrections.add(shot.getString("correction"));
      }
      writeFacts(npz, axis.getValue());
      for (String key : corrections) {
        byte[] text = facts.corrections.get(key).getBytes(UTF_8);
        npz.begin("correction_" + key, "|S" + text.length);
        npz.write(ByteBuffer.wrap(text));
      }
      npz.finish();
    }
    if (zip != null)
      zip.finish();
    buffered.flush();
  }

  /** These spectra may now make way for new ones. */
  @Override
  public void saved(Session session) throws IOException, JSONException {
    try {
      session.ask(Session.request("acknowledge").put("spectra", lastWritten));
    } catch (Refusal fullDisk) {
      // The file is whole, and the spectra only stay longer.
    }
  }

  private static Map<ByteBuffer, List<JSONObject>> byAxis(Session session)
      throws IOException, JSONException {
    Map<ByteBuffer, List<JSONObject>> axes = new LinkedHashMap<>();
    for (KeptShots shots = new KeptShots(session); shots.next();) {
      List<JSONObject> facts = axes.get(shots.axis());
      if (facts == null)
        axes.put(shots.axis(), facts = new ArrayList<>());
      facts.add(shots.facts());
    }
    if (axes.isEmpty())
      throw new IOException("no spectra are kept");
    return axes;
  }

  private static void writeSpectra(Npz npz, Session session, ByteBuffer axis, List<JSONObject> all)
      throws IOException, JSONException {
    int channels = axis.capacity() / 8;
    npz.begin("wavelength", "<f8", channels);
    npz.write(axis);
    npz.begin("intensity", "<f4", all.size(), channels);
    long first = all.get(0).getLong("number"), last = all.get(all.size() - 1).getLong("number");
    KeptShots shots = first > 0 ? new KeptShots(session, first - 1, last) : new KeptShots(session);
    while (shots.next()) {
      if (shots.axis().equals(axis))
        npz.write(shots.row());
    }
  }

  private static void writeFacts(Npz npz, List<JSONObject> shots) throws IOException {
    npz.begin("libsadapt_format", "<i4");
    npz.write(Npz.buffer(4).putInt(FORMAT));
    for (String key : TEXTS) {
      List<String> texts = new ArrayList<>();
      for (JSONObject shot : shots) texts.add(shot.optString(key));
      if (key.equals("warning") || Collections.frequency(texts, "") < texts.size())
        npz.texts(key, texts);
    }
    for (String key : NUMBERS) {
      ByteBuffer values = Npz.buffer(8 * shots.size());
      boolean known = false;
      for (JSONObject shot : shots) {
        values.putDouble(shot.optDouble(key));
        known |= shot.has(key);
      }
      if (known) {
        npz.begin(key, "<f8", shots.size());
        npz.write(values);
      }
    }
    npz.begin("index", "<i8", shots.size());
    for (JSONObject shot : shots) npz.write(Npz.buffer(8).putLong(shot.optLong("index")));
    npz.begin("shot", "<i8", shots.size());
    long spot = -1;
    for (JSONObject shot : shots) {
      long position = shot.optLong("position", -1);
      // A spot whose first shots have gone must not pass for the end of the one before.
      boolean whole = position == 0 || (position > 0 && shot.optLong("spot") == spot);
      spot = whole ? shot.optLong("spot") : -1;
      npz.write(Npz.buffer(8).putLong(whole ? position : -1));
    }
    npz.begin("saturated", "|b1", shots.size());
    for (JSONObject shot : shots)
      npz.write(Npz.buffer(1).put((byte) (shot.optBoolean("saturated") ? 1 : 0)));
  }
}
