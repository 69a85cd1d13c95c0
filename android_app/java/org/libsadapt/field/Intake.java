package org.libsadapt.field;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.libsadapt.protocol.Session.request;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Refusal;
import org.libsadapt.protocol.Session;
import org.libsadapt.reading.ShotFile;
import org.libsadapt.reading.TextSpectrum;
import org.libsadapt.reading.Unusable;
import org.libsadapt.storage.Disk;
import org.libsadapt.storage.History;
import org.libsadapt.storage.KeptSpectra;

/** Takes a file from the operator to the runtime, and its answers to the history. */
final class Intake {
  private final Supervisor supervisor;
  private final History history;
  private final KeptSpectra spectra;

  Intake(Supervisor supervisor, History history, KeptSpectra spectra) {
    this.supervisor = supervisor;
    this.history = history;
    this.spectra = spectra;
  }

  /** A short name for `text`, to know it by in the history. */
  static String mark(String text) {
    return mark(digestOf(text));
  }

  /**
   * Records the file's answers, or why it is refused. If it throws, nothing is recorded.
   *
   * @param listing the mark of a watched file's place, size and time. Such a file is passed over
   *     if its name and content were answered before. Null for one that the operator opened.
   */
  void take(Document document, String source, String listing) throws IOException, JSONException {
    Session session = supervisor.session();
    List<String> marks = new ArrayList<>();
    if (listing != null)
      marks.add(listing);
    try {
      String content = copy(document);
      marks.add(content);
      boolean fresh = listing == null || !history.hasFile(content);
      if (fresh)
        answer(session, source);
      history.commitFile(marks, fresh);
    } catch (Unusable fault) {
      history.addAnswer(refusal(session, source, fault.getMessage()));
      history.commitFile(marks, false);
    } finally {
      history.abandonFile();
      spectra.incoming().delete();
    }
  }

  private String copy(Document document) throws IOException {
    MessageDigest digest = digestOf(document.name + "/");
    long limit = spectra.limitBytes();
    try (InputStream from = new DigestInputStream(document.open(), digest);
        FileOutputStream to = new FileOutputStream(spectra.incoming())) {
      if (document.size > limit || Disk.copy(from, to, limit + 1) > limit) {
        throw new Unusable("it is larger than " + (limit >> 20) + " MiB");
      }
    }
    return mark(digest);
  }

  private void answer(Session session, String source) throws IOException, JSONException {
    long id = history.nextId();
    try (ShotFile file = asShots(spectra.incoming())) {
      try {
        session.setAxis(file.axis);
      } catch (Refusal refusal) {
        throw new Unusable(refusal.getMessage());
      }
      boolean asSpot = file.oneSpot && session.hello.getBoolean("per_spot");
      JSONObject request = request("answer").put("spot", asSpot);
      for (Shots shots = new Shots(session, file, request, 0, file.shots); shots.hasNext();) {
        JSONArray answers = shots.next().getJSONArray("answers");
        for (int i = 0; i < answers.length(); i++) {
          JSONObject answer = answers.getJSONObject(i);
          int row = answer.getInt("index");
          answer.put("source", file.source.isEmpty() ? source : file.source);
          answer.put("index", file.firstIndex + row).put("file", id).put("row", row);
          answer.put("shots", file.shots).put("spot", file.oneSpot ? id : history.nextId());
          answer.put("level", session.hello.opt("level")).putOpt("averaged", asSpot ? true : null);
          history.addAnswer(answer);
          if (i + 1 == answers.length()) {
            session.ask(request("acknowledge").put("through", answer.getLong("sequence")));
          }
        }
      }
    }
    spectra.keep(id);
  }

  /** Text is rewritten in the inbox format. Either way, the file is then on storage. */
  private static ShotFile asShots(File file) throws IOException {
    boolean isText = !ShotFile.isOne(file);
    if (isText && file.length() > TextSpectrum.LARGEST_BYTES) {
      throw new Unusable("it is not a .libs file, and is too large to be one spectrum as text");
    }
    byte[] converted = isText ? TextSpectrum.convert(Disk.read(file)) : new byte[0];
    try (FileOutputStream stream = new FileOutputStream(file, !isText)) {
      stream.write(converted);
      stream.getFD().sync();
    }
    return new ShotFile(file);
  }

  private static JSONObject refusal(Session session, String source, String cause)
      throws IOException, JSONException {
    SimpleDateFormat time = new SimpleDateFormat("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT);
    time.setTimeZone(TimeZone.getTimeZone("UTC"));
    JSONObject entry =
        new JSONObject(session.ask(request("status")), new String[] {"model", "generation"});
    entry.put("time", time.format(new Date())).put("source", source).put("index", 0);
    return entry.put("status", "refused").put("error", cause);
  }

  private static MessageDigest digestOf(String text) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      digest.update(text.getBytes(UTF_8));
      return digest;
    } catch (NoSuchAlgorithmException everyJavaHasIt) {
      throw new AssertionError(everyJavaHasIt);
    }
  }

  private static String mark(MessageDigest digest) {
    return new BigInteger(1, Arrays.copyOf(digest.digest(), 12)).toString(36);
  }
}
