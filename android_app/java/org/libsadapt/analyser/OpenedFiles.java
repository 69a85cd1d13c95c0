package org.libsadapt.analyser;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.storage.Settings;
import org.libsadapt.storage.TakenFiles;

/**
 * The files that the operator picked or shared, until each has been answered or refused.
 *
 * <p>The list is on storage before the first is read, and each file has a ticket that is recorded
 * as it is handed over. So the app's next life goes on where a kill ended this one.
 */
final class OpenedFiles {
  private final Settings list;
  private final Platform platform;
  private final TakenFiles taken;
  private final Intake intake;
  private final List<JSONObject> files = new ArrayList<>();
  private int next;
  // Their spots are those after one id of the log, and through another.
  private long after, through;

  OpenedFiles(File path, Platform platform, TakenFiles taken, Intake intake)
      throws IOException, JSONException {
    list = new Settings(path);
    this.platform = platform;
    this.taken = taken;
    this.intake = intake;
    JSONArray stored = list.all().optJSONArray("files");
    for (int i = 0; stored != null && i < stored.length(); i++) files.add(stored.getJSONObject(i));
    after = through = list.all().optLong("after", -1);
  }

  boolean areWaiting() {
    return next < files.size();
  }

  /** They join those that are still waiting. */
  void add(List<String> addresses, Subject subject) throws IOException, JSONException {
    if (!areWaiting()) {
      files.clear();
      next = 0;
      after = through = -1;
    }
    for (String address : addresses) {
      JSONObject file = subject.saved().put("address", address);
      files.add(file.put("ticket", UUID.randomUUID().toString()));
    }
    save();
  }

  /** Has one answered, even one that was answered before. If this throws, it is still waiting. */
  void takeNext() throws IOException, JSONException {
    if (after < 0) {
      after = through = intake.finish();
      save();
    }
    JSONObject file = files.get(next);
    if (!taken.has(file.getString("ticket"))) {
      Document document = platform.file(file.getString("address"));
      Intake.Copy copy = intake.readOrRefuse(document);
      copy.fingerprints.add(0, file.getString("ticket"));
      intake.deliver(copy, document.path, new Subject(file));
    }
    through = intake.finish();
    if (next + 1 == files.size())
      list.set("files", null);
    next++;
  }

  JSONObject describe() throws JSONException {
    JSONObject facts = new JSONObject().put("files", files.size()).put("left", files.size() - next);
    return facts.put("after", after).put("through", through);
  }

  private void save() throws IOException, JSONException {
    list.set(new JSONObject().put("files", new JSONArray(files)).put("after", after));
  }
}
