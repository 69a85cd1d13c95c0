package org.libsadapt.analyser;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.regex.Pattern;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.storage.Settings;
import org.libsadapt.storage.TakenFiles;

/**
 * Answers each file in the instrument's folder once, oldest first.
 *
 * <p>Android tells an app nothing of changes in such a folder, so it is listed again and again.
 * Nor does it tell when a file is whole, so one that may be unfinished is shown and not logged.
 */
final class FolderWatch {
  private static final Pattern SPECTRA =
      Pattern.compile("(?is).*\\.(libs|txt|csv|tsv|asc|dat|prn|xy)");
  private static final int DEEPEST = 4, FAULTS_SHOWN = 20;
  // How long a file must stay unchanged, in milliseconds: any file; one with fewer channels than
  // the one before; and one that cannot be used.
  private static final long SETTLED = 1500, SETTLED_IF_SHORT = 30_000, SETTLED_IF_FAULTY = 600_000;
  // A file's own time may be coarse, or from another clock, and counts for this much less.
  private static final long CLOCK_DOUBT = 10_000;
  // A file that appears is of the present sample, unless it is dated this long before that was set.
  private static final long OLDER_THAN_SAMPLE = 600_000;
  private static final long SLICE_MILLISECONDS = 500, RETRY_MILLISECONDS = 30_000;
  // Listing thousands of files is slow, and gets at most a fifth of the time.
  private static final int REST_PER_LISTING = 4;
  private static final long FREE_LISTING_MILLISECONDS = 200;

  private final Platform platform;
  private final String address;
  private final TakenFiles taken;
  private final Intake intake;
  // By fingerprint, the subjects of the files that were waiting when the subject last changed.
  private final Settings waiting;
  private final PriorityQueue<Found> queue = new PriorityQueue<>();
  private Map<String, Found> unanswered = new HashMap<>();
  private String name = "", problem;
  private int ignored, usualChannels;
  private long nextListing = now();

  FolderWatch(
      Platform platform, String address, TakenFiles taken, Intake intake, Settings waiting) {
    this.platform = platform;
    this.address = address;
    this.taken = taken;
    this.intake = intake;
    this.waiting = waiting;
  }

  /** Works for a moment. Returns whether more files are ready. */
  boolean work(Subject subject) throws JSONException {
    if (queue.isEmpty() && now() >= nextListing)
      list(subject);
    for (long end = now() + SLICE_MILLISECONDS; !queue.isEmpty() && now() < end;) {
      Found file = queue.remove();
      try {
        take(file);
      } catch (IOException error) {
        file.fault = error.getMessage();
        file.readyAt = now() + RETRY_MILLISECONDS;
      }
    }
    return !queue.isEmpty();
  }

  /** Finds the files that were there before the watching began. Their dates tell their subjects. */
  void begin(Subject subject) throws IOException, JSONException {
    list(subject);
    for (Found file : unanswered.values()) file.subject = subject.asOf(file.document.modified);
    storeSubjects();
  }

  /**
   * The files that are there now stay of their subject, whatever is set next, also after a kill.
   */
  void close(Subject subject) throws IOException, JSONException {
    list(subject);
    storeSubjects();
  }

  private void storeSubjects() throws IOException, JSONException {
    if (problem != null)
      return;
    JSONObject subjects = new JSONObject();
    for (Found file : unanswered.values()) subjects.put(file.fingerprint, file.subject.saved());
    waiting.set("subjects", subjects);
  }

  private Subject subjectOf(Found file, Subject present) {
    JSONObject subjects = waiting.object("subjects");
    if (subjects != null && subjects.has(file.fingerprint))
      return new Subject(subjects.optJSONObject(file.fingerprint));
    long modified = file.document.modified;
    return modified > 0 ? present.namedBy(modified + OLDER_THAN_SAMPLE) : present;
  }

  /** Takes all the files that are there now, after the usual wait for the newest to be whole. */
  void finish(Subject subject) throws IOException, JSONException {
    list(subject);
    try {
      Thread.sleep(unanswered.isEmpty() ? 0 : SETTLED);
    } catch (InterruptedException interrupted) {
      throw new InterruptedIOException();
    }
    list(subject);
    for (boolean more = true; more;) more = work(subject);
    storeSubjects();
  }

  private void take(Found file) throws IOException, JSONException {
    Intake.Copy copy = intake.read(file.document);
    boolean known = !copy.fingerprints.isEmpty() && taken.has(copy.fingerprints.get(0));
    copy.fingerprints.add(file.fingerprint);
    if (known || copy.isTable) {
      intake.passOver(copy);
    } else {
      file.fault = copy.fault;
      long ifUsable = copy.channels < usualChannels ? SETTLED_IF_SHORT : SETTLED;
      file.readyAt = file.unchangedSince + (copy.fault == null ? ifUsable : SETTLED_IF_FAULTY);
      if (file.readyAt > now())
        return;
      intake.deliver(copy, name + "/" + file.path, file.subject);
      usualChannels = copy.fault == null ? copy.channels : usualChannels;
    }
    unanswered.remove(file.fingerprint);
  }

  JSONObject describe() throws JSONException {
    JSONArray faults = new JSONArray();
    int faulty = 0;
    for (Found file : unanswered.values()) {
      faulty += file.fault != null ? 1 : 0;
      if (file.fault != null && faults.length() < FAULTS_SHOWN)
        faults.put(new JSONObject().put("source", file.path).put("error", file.fault));
    }
    JSONObject facts = new JSONObject().put("name", name).put("waiting", unanswered.size());
    return facts.put("ignored", ignored)
        .put("faulty", faulty)
        .put("faults", faults)
        .putOpt("problem", problem);
  }

  /** Finds the new files, which are of `subject` whenever their turn comes. */
  private void list(Subject subject) {
    long start = now();
    List<Found> files = new ArrayList<>();
    queue.clear();
    try {
      Document folder = platform.folder(address);
      name = folder.name;
      ignored = 0;
      gather(folder, "", 1, files);
      problem = null;
    } catch (IOException error) {
      problem = "The folder cannot be read. Choose it again. (" + error.getMessage() + ")";
    }
    Map<String, Subject> subjects = new HashMap<>();
    for (Found file : unanswered.values()) subjects.put(file.path, file.subject);
    Map<String, Found> before = unanswered;
    unanswered = new HashMap<>();
    for (Found listed : files) {
      Found file = before.containsKey(listed.fingerprint) ? before.get(listed.fingerprint) : listed;
      file.subject =
          subjects.containsKey(file.path) ? subjects.get(file.path) : subjectOf(file, subject);
      unanswered.put(file.fingerprint, file);
      if (file.readyAt <= now())
        queue.add(file);
    }
    long took = now() - start;
    nextListing = now() + REST_PER_LISTING * Math.max(0, took - FREE_LISTING_MILLISECONDS);
  }

  private void gather(Document folder, String prefix, int depth, List<Found> files)
      throws IOException {
    for (Document child : folder.children()) {
      if (child.name.startsWith("."))
        continue;
      if (child.isFolder && depth < DEEPEST) {
        gather(child, prefix + child.name + "/", depth + 1, files);
      } else if (child.isFolder || !SPECTRA.matcher(child.name).matches()) {
        ignored++;
      } else {
        Found file = new Found(child, prefix + child.name);
        if (!taken.has(file.fingerprint))
          files.add(file);
      }
    }
  }

  private static long now() {
    return System.nanoTime() / 1_000_000;
  }

  private final class Found implements Comparable<Found> {
    final Document document;
    final String path, fingerprint;
    final long unchangedSince;
    Subject subject;
    long readyAt;
    String fault;

    Found(Document document, String path) {
      this.document = document;
      this.path = path;
      fingerprint = TakenFiles.fingerprint(TakenFiles.digestOf(
          address + "/" + path + "/" + document.size + "/" + document.modified));
      long age = document.modified > 0 ? System.currentTimeMillis() - document.modified : 0;
      unchangedSince = now() - Math.max(0, age - CLOCK_DOUBT);
      readyAt = unchangedSince + SETTLED;
    }

    @Override
    public int compareTo(Found other) {
      int byTime = Long.compare(document.modified, other.document.modified);
      return byTime != 0 ? byTime : path.compareTo(other.path);
    }
  }
}
