package org.libsadapt.analyser;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.libsadapt.protocol.Session.request;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.Date;
import java.util.Iterator;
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
import org.libsadapt.storage.Settings;
import org.libsadapt.storage.TakenFiles;

/** Copies the operator's files, adds their origin, and hands them to the runtime. */
final class Intake {
  private static final long LARGEST_FILE_BYTES = 512L << 20;
  private static final String TABLE_HEADING =
      "(?s)\ufeff?(site\\Wsample\\Wtime|(sequence\\Wtime\\Wmodel\\W)?source\\Windex)\\W.*"
      + "\\bstatus\\W.*";

  private final Platform platform;
  private final Settings settings;
  private final Supervisor supervisor;
  private final TakenFiles taken;
  private final Inbox inbox;
  private final StandardShots standards;
  private final File incoming;

  Intake(Platform platform, Settings settings, Supervisor supervisor, TakenFiles taken, Inbox inbox,
      StandardShots standards) {
    this.platform = platform;
    this.settings = settings;
    this.supervisor = supervisor;
    this.taken = taken;
    this.inbox = inbox;
    this.standards = standards;
    incoming = new File(platform.home(), "incoming");
  }

  /** A file as it has been read. It is good until the next is read. */
  static final class Copy {
    final Document document;
    /** Of its name and content, and any that the caller adds. */
    final List<String> fingerprints = new ArrayList<>();
    int channels;
    /** Whether it is a table of answers, such as the app exports. */
    boolean isTable;
    /** Why it cannot be answered, or null. */
    String fault;

    Copy(Document document) {
      this.document = document;
    }
  }

  /** Throws only if trying again might help. */
  Copy read(Document document) throws IOException, JSONException {
    Session session = supervisor.session();
    Copy copy = new Copy(document);
    try {
      copy.fingerprints.add(copyIn(document));
      if (!ShotFile.isOne(incoming))
        convertText(copy);
      try (ShotFile file = new ShotFile(incoming)) {
        copy.channels = file.channels;
        session.setAxis(file.axis);
      }
    } catch (Unusable fault) {
      copy.fault = fault.getMessage();
    } catch (Refusal axis) {
      JSONArray range = session.hello.getJSONArray("range_nm");
      copy.fault = String.format(Locale.ROOT,
          "its wavelengths do not suit this model, which needs %.0f to %.0f nm. Details: %s",
          range.getDouble(0), range.getDouble(1), axis.getMessage());
    }
    return copy;
  }

  /** As `read`, for a file that gets one try: that it cannot be read is then its fault. */
  Copy readOrRefuse(Document document) throws IOException, JSONException {
    Session session = supervisor.session();
    try {
      return read(document);
    } catch (IOException | RuntimeException error) {
      if (!session.isAlive())
        throw error;
      Copy copy = new Copy(document);
      copy.fault = "it could not be read. Open it again. Details: " + error.getMessage();
      return copy;
    }
  }

  /** The id of the newest spot, or 0, once all that was handed over has been answered. */
  long finish() throws IOException, JSONException {
    Session session = supervisor.session();
    inbox.drain(session);
    JSONObject spot = session.newestSpot();
    return spot == null ? 0 : spot.getLong("id");
  }

  /** Has the copy answered, or its fault logged. */
  void deliver(Copy copy, String source, Subject subject) throws IOException, JSONException {
    Session session = supervisor.session();
    inbox.drain(session);
    JSONObject origin = originOf(copy.document, source, subject);
    if (subject.standard != null) {
      // Even if its check is over, it is no field answer, and nothing may learn from it.
      standards.add(session, subject.standard, incoming, source, copy.fault);
    } else if (copy.fault != null) {
      session.ask(request("refuse").put("origin", origin).put("error", copy.fault));
    } else {
      try (ShotFile file = new ShotFile(incoming)) {
        for (Iterator<String> keys = origin.keys(); keys.hasNext();) {
          String key = keys.next();
          // The instrument knows best.
          if (!file.origin.has(key))
            file.origin.put(key, origin.get(key));
        }
        file.saveOrigin();
      }
      inbox.put(incoming, copy.fingerprints);
      return;
    }
    passOver(copy);
  }

  void passOver(Copy copy) throws IOException {
    incoming.delete();
    taken.add(copy.fingerprints);
  }

  private String copyIn(Document document) throws IOException {
    MessageDigest digest = TakenFiles.digestOf(document.name + "/");
    long limit = LARGEST_FILE_BYTES;
    try (InputStream from = new DigestInputStream(document.open(), digest);
        FileOutputStream to = new FileOutputStream(incoming)) {
      if (document.size > limit || Disk.copy(from, to, limit + 1) > limit)
        throw new Unusable("it is larger than " + (limit >> 20) + " MiB");
    }
    return TakenFiles.fingerprint(digest);
  }

  private void convertText(Copy copy) throws IOException {
    copy.isTable = new String(Disk.head(incoming, 256), UTF_8).matches(TABLE_HEADING);
    if (copy.isTable)
      throw new Unusable("it is a table of answers, not a spectrum");
    if (incoming.length() > TextSpectrum.LARGEST_BYTES)
      throw new Unusable("it is not a .libs file, and is too large to be one spectrum as text");
    byte[] converted = TextSpectrum.convert(Disk.read(incoming));
    try (FileOutputStream file = new FileOutputStream(incoming)) {
      file.write(converted);
    }
  }

  private JSONObject originOf(Document document, String source, Subject subject)
      throws JSONException {
    JSONObject origin = new JSONObject().put("source", source);
    origin.put("site", subject.site.isEmpty() ? null : subject.site);
    origin.put("sample", subject.sample.isEmpty() ? null : subject.sample);
    if (document.modified <= 0)
      return origin;
    SimpleDateFormat time = new SimpleDateFormat("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT);
    time.setTimeZone(TimeZone.getTimeZone("UTC"));
    origin.put("fired", time.format(new Date(document.modified)));
    Position position = settings.isOn("position") ? platform.position() : null;
    if (position != null && position.holdsAt(document.modified))
      origin.put("latitude", position.latitude).put("longitude", position.longitude);
    return origin;
  }
}
