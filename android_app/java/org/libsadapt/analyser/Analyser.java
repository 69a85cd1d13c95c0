package org.libsadapt.analyser;

import static org.libsadapt.protocol.Session.request;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.export.Export;
import org.libsadapt.protocol.Session;
import org.libsadapt.storage.Disk;
import org.libsadapt.storage.Settings;
import org.libsadapt.storage.TakenFiles;
import org.libsadapt.upgrade.OldHistory;

/**
 * The app without its screen: it feeds the runtime, which keeps all that is answered and learnt.
 *
 * <p>A process has one, which the screen and the job share, since two runtimes cannot share a
 * state folder. Its methods block, and may be called from any thread.
 */
public final class Analyser {
  private static final long SLICE_NANOSECONDS = 300_000_000;

  private final Platform platform;
  private final Settings settings, waiting;
  private final TakenFiles taken;
  private final Inbox inbox;
  private final Supervisor supervisor;
  private final StandardShots standards;
  private final Intake intake;
  private final OpenedFiles opened;
  private FolderWatch watch;

  public Analyser(Platform platform) throws IOException {
    this.platform = platform;
    File home = Disk.folder(platform.home());
    settings = new Settings(new File(home, "settings.json"));
    waiting = new Settings(new File(home, "waiting.json"));
    taken = new TakenFiles(new File(home, "taken.txt"));
    inbox = new Inbox(home, taken);
    supervisor = new Supervisor(platform, inbox.folder, new OldHistory(home, settings, taken));
    standards = new StandardShots(settings);
    intake = new Intake(platform, settings, supervisor, taken, inbox, standards);
    try {
      opened = new OpenedFiles(new File(home, "opened.json"), platform, taken, intake);
    } catch (JSONException damaged) {
      throw new IOException("the list of opened files is damaged", damaged);
    }
    watch = watchOf(settings.text("folder"));
  }

  /** Puts files in line for `answerOpened`. */
  synchronized void open(List<String> addresses) throws IOException, JSONException {
    opened.add(addresses, subject());
  }

  /** Answers some of the opened files. Returns whether more are waiting. */
  synchronized boolean answerOpened() throws IOException, JSONException {
    long start = System.nanoTime();
    while (opened.areWaiting() && System.nanoTime() - start < SLICE_NANOSECONDS) opened.takeNext();
    return opened.areWaiting();
  }

  /** An empty address stops the watching. */
  synchronized void watch(String address) throws IOException, JSONException {
    FolderWatch next = watchOf(address);
    if (next != null && !address.equals(settings.text("folder")))
      next.begin(subject());
    settings.set("folder", address);
    watch = next;
  }

  private FolderWatch watchOf(String address) {
    return address.isEmpty() ? null : new FolderWatch(platform, address, taken, intake, waiting);
  }

  /** Answers some of the opened and the watched files. Returns whether more are ready. */
  synchronized boolean catchUp() throws IOException, JSONException {
    // First, since an older app's record of its files comes in as the runtime starts.
    supervisor.session();
    // The folder waits for opened files, so that their spots stand together.
    return answerOpened() || (watch != null && watch.work(subject()));
  }

  /** What the screen shows. With no runtime it has a `problem`. */
  synchronized JSONObject state() throws JSONException {
    JSONObject state = new JSONObject();
    try {
      Session session = supervisor.session();
      JSONObject status = session.status();
      status.remove("decisions");
      state.put("model", session.hello).put("status", status).put("latest", session.newestSpot());
      if (!status.optString("blocked").isEmpty())
        state.put("problem", status.get("blocked"));
    } catch (IOException error) {
      state.put("problem", error.getMessage());
    }
    state.put("folder", watch == null ? null : watch.describe());
    state.put("site", settings.text("site")).put("sample", settings.text("sample"));
    state.put("analytes", settings.all().opt("analytes")).put("opened", opened.describe());
    if (settings.isOn("position")) {
      Position position = platform.position();
      state.put("located", position != null && position.holdsAt(System.currentTimeMillis()));
    }
    return state.put("gathering", standards.describe());
  }

  /** The runtime's reply to one of the page's own requests. A `log` gives `entries`. */
  synchronized JSONObject relay(JSONObject request) throws IOException, JSONException {
    Session session = supervisor.session();
    if (!request.getString("op").equals("log"))
      inbox.drainIfAble(session);
    else if (!request.optBoolean("count"))
      return new JSONObject().put("entries", session.entries(request));
    return session.ask(request);
  }

  synchronized JSONObject trace(long first, long last, double from, double to)
      throws IOException, JSONException {
    return Trace.ofBrightest(supervisor.session(), first, last, from, to);
  }

  private Subject subject() {
    return new Subject(settings.all());
  }

  synchronized void setSample(String site, String sample) throws IOException, JSONException {
    // An older app's record of its files comes in as the runtime starts.
    supervisor.session();
    Subject before = subject();
    if (watch != null)
      watch.close(before);
    if (site.equals(before.site) && sample.equals(before.sample))
      return;
    JSONObject names = new JSONObject().put("site", site).put("sample", sample);
    settings.set(names.put("since", System.currentTimeMillis()));
  }

  /** Those that the history shows. */
  synchronized void chooseAnalytes(JSONArray analytes) throws IOException, JSONException {
    settings.set("analytes", analytes);
  }

  synchronized void recordPosition(boolean on) throws IOException, JSONException {
    settings.set("position", on);
  }

  synchronized void beginStandard(JSONObject order) throws IOException, JSONException {
    standards.begin(finishSubject(), order);
  }

  synchronized void leaveOutStandard(int place) throws IOException, JSONException {
    standards.leaveOut(finishSubject(), place);
  }

  synchronized JSONObject submitStandards() throws IOException, JSONException {
    return standards.submit(finishSubject());
  }

  synchronized void cancelStandards() throws IOException, JSONException {
    standards.cancel(finishSubject());
  }

  /** Leaves no file waiting, which after a kill would pass for a shot of what follows. */
  private Session finishSubject() throws IOException, JSONException {
    Session session = supervisor.session();
    for (boolean more = true; more;) more = answerOpened();
    if (watch != null)
      watch.finish(subject());
    inbox.drainIfAble(session);
    return session;
  }

  synchronized String nameOf(Export export) throws IOException, JSONException {
    return export.name(supervisor.session());
  }

  /** Closes the file. */
  synchronized void write(Export export, OutputStream file) throws IOException, JSONException {
    try (OutputStream open = file) {
      inbox.drainIfAble(supervisor.session());
      export.write(supervisor.session(), open);
    }
    export.saved(supervisor.session());
  }

  /** Begins the operator's retraining, and has a job see it through. */
  synchronized void orderRetraining() throws IOException, JSONException {
    settings.set("ordered_after", relay(request("status")).getJSONObject("log").get("last_id"));
    retrain();
    platform.runOrderedJob();
  }

  /** Whether the ordered retraining is running, after beginning it again if it was cut short. */
  synchronized boolean retrainIfOrdered() throws IOException, JSONException {
    if (!settings.all().has("ordered_after"))
      return false;
    JSONObject endings = request("log").put("after", settings.all().get("ordered_after"));
    endings.put("kinds", new JSONArray().put("decision").put("hold").put("rollback"));
    if (supervisor.session().entries(endings.put("limit", 1)).length() > 0)
      return isRetraining();
    retrain();
    return true;
  }

  synchronized void forgetOrder() throws IOException, JSONException {
    if (!isRetraining())
      settings.set("ordered_after", null);
  }

  /** Begins a retraining. False if one is running already. */
  private boolean retrain() throws IOException, JSONException {
    if (isRetraining())
      return false;
    relay(request("adapt").put("background", true));
    return true;
  }

  /** As `retrain`, if there is something new to learn from and the operator has not paused it. */
  synchronized boolean retrainIfDue() throws IOException, JSONException {
    JSONObject status = relay(request("status"));
    return status.getBoolean("news") && !status.getBoolean("held") && retrain();
  }

  synchronized boolean isRetraining() throws IOException, JSONException {
    return supervisor.session().status().getBoolean("adapting");
  }

  /** The runtime may be ended at any moment, and the next finds the work still due. */
  synchronized void cancelRetraining() {
    supervisor.stop();
  }
}
