package org.libsadapt.field;

import static org.libsadapt.protocol.Session.request;

import java.io.IOException;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Session;
import org.libsadapt.reading.ShotFile;
import org.libsadapt.storage.History;
import org.libsadapt.storage.KeptSpectra;
import org.libsadapt.storage.Settings;

/** Orders adaptations and rollbacks, passes labels on, and records what the runtime decides. */
final class Learning {
  private final Supervisor supervisor;
  private final History history;
  private final KeptSpectra spectra;
  private final Settings settings;
  // The runtime that an adaptation was ordered from, until that ends, and the history's id then.
  private Session ordered;
  private long orderedAt;

  Learning(Supervisor supervisor, History history, KeptSpectra spectra, Settings settings) {
    this.supervisor = supervisor;
    this.history = history;
    this.spectra = spectra;
    this.settings = settings;
  }

  /** The runtime's status, with `retraining` for whether an ordered adaptation is running. */
  JSONObject follow() throws IOException, JSONException {
    Session session = supervisor.session();
    JSONObject status = session.ask(request("status"));
    history.addDecisions(status);
    status.remove("decisions");
    // One that died with its runtime is still due.
    if (ordered != session)
      ordered = null;
    if (ordered != null && !status.getBoolean("adapting")) {
      settings.setAdaptedAt(orderedAt);
      ordered = null;
    }
    return status.put("retraining", ordered != null);
  }

  boolean isDue() {
    long since = Math.max(settings.adaptedAt(), settings.rolledBackAt());
    return !settings.paused() && history.hasLessonsSince(since);
  }

  /** Returns false if one is running already. */
  boolean adapt() throws IOException, JSONException {
    if (follow().getBoolean("retraining"))
      return false;
    Session session = supervisor.session();
    session.ask(request("adapt").put("background", true));
    ordered = session;
    orderedAt = history.nextId();
    return true;
  }

  void cancel() throws IOException, JSONException {
    if (!follow().getBoolean("retraining"))
      return;
    Session session = ordered;
    ordered = null;
    Supervisor.hold(session, true);
    Supervisor.hold(session, settings.paused());
  }

  void pause(boolean paused) throws IOException, JSONException {
    if (paused)
      cancel();
    Supervisor.hold(supervisor.session(), paused);
    settings.setPaused(paused);
  }

  void rollBack(long generation) throws IOException, JSONException {
    supervisor.session().ask(request("rollback").put("generation", generation));
    ordered = null;
    settings.setRolledBackAt(history.nextId());
    // The next runtime is not shown the spectra that led to the unwanted generation.
    supervisor.stop();
  }

  /** Labels an answer's shot, or all the shots of its spot. Returns how many were of use. */
  int label(JSONObject answer, String label) throws IOException, JSONException {
    long id = answer.optLong("file", -1);
    if (!spectra.has(id))
      throw new IOException("this answer's spectrum is not kept");
    int used = 0;
    try (ShotFile file = new ShotFile(spectra.path(id))) {
      int first = file.oneSpot ? 0 : answer.getInt("row");
      Shots shots = new Shots(supervisor.session(), file, request("label").put("label", label),
          first, file.oneSpot ? file.shots : first + 1);
      while (shots.hasNext()) used += shots.next().getInt("used");
    }
    if (used == 0)
      throw new IOException("this shot is too poor to learn from");
    history.addLabel(answer.getLong("spot"), label);
    return used;
  }
}
