package org.libsadapt.field;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.reading.ShotFile;
import org.libsadapt.storage.Disk;
import org.libsadapt.storage.History;
import org.libsadapt.storage.HistoryCsv;
import org.libsadapt.storage.KeptSpectra;
import org.libsadapt.storage.Settings;

/**
 * The app without its screen. A process has one, which the screen and the job share, since two
 * runtimes cannot share a state folder. Its methods block, and may be called from any thread.
 */
public final class Field {
  public static final long KEPT_BYTES = 512L << 20;

  private final Platform platform;
  private final Settings settings;
  private final History history;
  private final KeptSpectra spectra;
  private final Supervisor supervisor;
  private final Intake intake;
  private final Learning learning;
  private FolderWatch watch;

  /** `keptBytes` bounds the spectra that are kept to show, label and learn from. */
  public Field(Platform platform, long keptBytes) throws IOException, JSONException {
    this.platform = platform;
    File home = Disk.folder(platform.home());
    settings = new Settings(new File(home, "settings.json"));
    spectra = new KeptSpectra(new File(home, "spectra"), keptBytes);
    history = new History(new File(home, "history.log"));
    supervisor = new Supervisor(platform, settings, new Reminder(history, spectra, settings));
    intake = new Intake(supervisor, history, spectra);
    learning = new Learning(supervisor, history, spectra, settings);
    beginWatch();
  }

  /** Answers a file, even one that was answered before. */
  synchronized void open(Document document) throws IOException, JSONException {
    intake.take(document, document.name, null);
    learning.follow();
  }

  /** An empty address stops the watching. */
  synchronized void watch(String address) throws IOException, JSONException {
    settings.setFolder(address);
    beginWatch();
  }

  private void beginWatch() {
    String address = settings.folder();
    watch = address.isEmpty() ? null : new FolderWatch(platform, address, history, intake);
  }

  /** Answers some of the watched folder's new files. Returns whether more are ready. */
  synchronized boolean workOnFolder() throws IOException, JSONException {
    if (watch == null)
      return false;
    boolean more = watch.work();
    // The runtime remembers only its last decisions, and a long backlog brings many.
    if (more)
      learning.follow();
    return more;
  }

  /** What the screen shows. With no runtime it has a `problem`, and the history is still there. */
  synchronized JSONObject state() throws IOException, JSONException {
    JSONObject state = new JSONObject();
    try {
      state.put("model", supervisor.session().hello).put("busy", workOnFolder());
      state.put("status", learning.follow());
    } catch (IOException error) {
      state.put("problem", error.getMessage());
    }
    int answers = history.answerCount();
    if (answers > 0)
      state.put("latest", history.answerAt(answers - 1).get("id"));
    if (watch != null)
      state.put("folder", watch.describe());
    state.put("answers", answers).put("decisions", history.decisionCount());
    return state.put("paused", settings.paused()).put("due", learning.isDue());
  }

  /** The answers numbered from `first` up to `end`, counting from the oldest. */
  synchronized JSONArray answers(int first, int end) throws IOException, JSONException {
    JSONArray answers = new JSONArray();
    for (int i = first; i < end; i++) answers.put(history.answerAt(i));
    return answers;
  }

  synchronized JSONArray decisions(int first, int end) throws IOException, JSONException {
    JSONArray decisions = new JSONArray();
    for (int i = first; i < end; i++) decisions.put(history.decisionAt(i));
    return decisions;
  }

  /** An answer, with the `trace` of its spectrum between two wavelengths if that is kept. */
  synchronized JSONObject answer(long id, double from, double to)
      throws IOException, JSONException {
    JSONObject answer = history.answer(id);
    long kept = answer.optLong("file", -1);
    if (!spectra.has(kept))
      return answer;
    try (ShotFile file = new ShotFile(spectra.path(kept))) {
      int row = answer.has("averaged") ? file.shots - 1 : answer.getInt("row");
      return answer.put("trace", Trace.of(file, row, from, to));
    } catch (IOException lost) {
      return answer;
    }
  }

  synchronized void export(OutputStream table) throws IOException, JSONException {
    HistoryCsv.write(history, table);
  }

  synchronized int label(long id, String label) throws IOException, JSONException {
    return learning.label(history.answer(id), label);
  }

  /** Begins an adaptation. False if one is running already. */
  synchronized boolean adapt() throws IOException, JSONException {
    return learning.adapt();
  }

  /** As `adapt`, if there is something new to learn from and the operator has not paused it. */
  synchronized boolean adaptIfDue() throws IOException, JSONException {
    return learning.isDue() && learning.adapt();
  }

  synchronized boolean isRetraining() throws IOException, JSONException {
    return learning.follow().getBoolean("retraining");
  }

  synchronized void cancelRetraining() throws IOException, JSONException {
    learning.cancel();
  }

  synchronized void pause(boolean paused) throws IOException, JSONException {
    learning.pause(paused);
  }

  synchronized void rollBack(long generation) throws IOException, JSONException {
    learning.rollBack(generation);
  }

  Platform platform() {
    return platform;
  }
}
