package org.libsadapt.field;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.regex.Pattern;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.storage.History;

/**
 * Answers each file in the instrument's folder once, oldest first.
 *
 * <p>Android tells an app nothing of changes in such a folder, so it is listed again and again.
 */
final class FolderWatch {
  private static final Pattern SPECTRA =
      Pattern.compile("(?is).*\\.(libs|txt|csv|tsv|asc|dat|prn|xy)");
  private static final int DEEPEST = 4;
  // A file is whole if it has not changed between listings so far apart, or is so old.
  private static final long SETTLE_MILLISECONDS = 1500, OLD_MILLISECONDS = 10_000;
  private static final long SLICE_MILLISECONDS = 500, RETRY_MILLISECONDS = 30_000;
  // Listing thousands of files is slow, and gets at most a fifth of the time.
  private static final int REST_PER_LISTING = 4;
  private static final long FREE_LISTING_MILLISECONDS = 200;

  private final Platform platform;
  private final String address;
  private final History history;
  private final Intake intake;
  private final PriorityQueue<Found> queue = new PriorityQueue<>();
  private Map<String, Found> unanswered = new HashMap<>();
  private String name = "", problem;
  private int ignored;
  private long nextListing = now();

  FolderWatch(Platform platform, String address, History history, Intake intake) {
    this.platform = platform;
    this.address = address;
    this.history = history;
    this.intake = intake;
  }

  /** Works for a moment. Returns whether more files are ready. */
  boolean work() throws JSONException {
    if (queue.isEmpty() && now() >= nextListing)
      list();
    for (long end = now() + SLICE_MILLISECONDS; !queue.isEmpty() && now() < end;) {
      Found file = queue.remove();
      try {
        intake.take(file.document, file.path, file.mark);
        unanswered.remove(file.mark);
      } catch (IOException error) {
        file.problem = file.path + ": " + error.getMessage();
        file.readyAt = now() + RETRY_MILLISECONDS;
      }
    }
    return !queue.isEmpty();
  }

  JSONObject describe() throws JSONException {
    String shown = problem;
    for (Found file : unanswered.values()) {
      if (shown == null)
        shown = file.problem;
    }
    JSONObject facts = new JSONObject().put("name", name).put("waiting", unanswered.size());
    return facts.put("ignored", ignored).putOpt("problem", shown);
  }

  private void list() {
    long start = now();
    List<Found> files = new ArrayList<>();
    try {
      Document folder = platform.folder(address);
      name = folder.name;
      ignored = 0;
      gather(folder, "", 1, files);
      problem = null;
    } catch (IOException error) {
      problem = "The folder cannot be read. Choose it again. (" + error.getMessage() + ")";
    }
    Map<String, Found> before = unanswered;
    unanswered = new HashMap<>();
    for (Found listed : files) {
      Found file = before.containsKey(listed.mark) ? before.get(listed.mark) : listed;
      unanswered.put(file.mark, file);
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
        if (!history.hasFile(file.mark))
          files.add(file);
      }
    }
  }

  private static long now() {
    return System.nanoTime() / 1_000_000;
  }

  private final class Found implements Comparable<Found> {
    final Document document;
    final String path, mark;
    long readyAt;
    String problem;

    Found(Document document, String path) {
      this.document = document;
      this.path = path;
      mark = Intake.mark(address + "/" + path + "/" + document.size + "/" + document.modified);
      long age = System.currentTimeMillis() - document.modified;
      readyAt = now() + (document.modified > 0 && age > OLD_MILLISECONDS ? 0 : SETTLE_MILLISECONDS);
    }

    @Override
    public int compareTo(Found other) {
      int byTime = Long.compare(document.modified, other.document.modified);
      return byTime != 0 ? byTime : path.compareTo(other.path);
    }
  }
}
