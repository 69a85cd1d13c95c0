package org.libsadapt.storage;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/**
 * Every answer, label and decision. The runtime keeps only its latest; this drops none.
 *
 * <p>A file's answers and the note that it was answered are one commit, so that a crash leaves
 * both or neither.
 */
public final class History {
  private static final int FORMAT = 1;
  // How the runtime words a calibration after which it forgets the earlier spectra.
  private static final String SUDDEN = "after a sudden change";

  private final Journal journal;
  private final List<Long> answers = new ArrayList<>(), uncommitted = new ArrayList<>();
  private final List<Long> decisions = new ArrayList<>();
  private final Set<String> fileMarks = new HashSet<>(), decisionMarks = new HashSet<>();
  private final Map<Long, String> labels = new HashMap<>();
  private long lastLesson = -1, lastSuddenChange = -1;

  public History(File path) throws IOException, JSONException {
    journal = new Journal(path, new Journal.Reader() {
      @Override
      public boolean take(long position, String kind, String json)
          throws IOException, JSONException {
        if (kind.equals("answer"))
          return !uncommitted.add(position);
        absorb(position, kind, new JSONObject(json));
        return true;
      }
    });
    uncommitted.clear();
    if (journal.end() == 0)
      commit("format", new JSONObject().put("format", FORMAT));
  }

  private void absorb(long position, String kind, JSONObject fields)
      throws IOException, JSONException {
    answers.addAll(uncommitted);
    uncommitted.clear();
    if (kind.equals("format") && fields.getInt("format") > FORMAT) {
      throw new IOException("the history is from a newer release of the app; install that again");
    } else if (kind.equals("file")) {
      JSONArray marks = fields.getJSONArray("marks");
      for (int i = 0; i < marks.length(); i++) fileMarks.add(marks.getString(i));
      if (fields.getBoolean("spectra"))
        lastLesson = position;
    } else if (kind.equals("label")) {
      labels.put(fields.getLong("spot"), fields.getString("label"));
      lastLesson = position;
    } else if (kind.equals("decision")) {
      decisions.add(position);
      decisionMarks.add(markOf(fields));
      if (fields.getBoolean("accepted") && fields.getString("reason").contains(SUDDEN)) {
        lastSuddenChange = position;
      }
    }
  }

  private void commit(String kind, JSONObject fields) throws IOException, JSONException {
    absorb(journal.commit(kind, fields), kind, fields);
  }

  /** The id that the next answer will have. Ids rise with time. */
  public long nextId() {
    return journal.end();
  }

  public void addAnswer(JSONObject answer) throws IOException {
    uncommitted.add(journal.add("answer", answer));
  }

  /** Makes the answers that were added count. `marks` are what their file will be known by. */
  public void commitFile(List<String> marks, boolean hadSpectra) throws IOException, JSONException {
    commit("file", new JSONObject().put("marks", new JSONArray(marks)).put("spectra", hadSpectra));
  }

  public void abandonFile() throws IOException {
    uncommitted.clear();
    journal.abandon();
  }

  public boolean hasFile(String mark) {
    return fileMarks.contains(mark);
  }

  public void addLabel(long spot, String label) throws IOException, JSONException {
    commit("label", new JSONObject().put("spot", spot).put("label", label));
  }

  /** Adds those of the decisions in the runtime's `status` that are new. */
  public void addDecisions(JSONObject status) throws IOException, JSONException {
    JSONArray latest = status.getJSONArray("decisions");
    for (int i = 0; i < latest.length(); i++) {
      JSONObject decision = latest.getJSONObject(i).put("model", status.get("model"));
      if (!decisionMarks.contains(markOf(decision)))
        commit("decision", decision);
    }
  }

  private static String markOf(JSONObject decision) throws JSONException {
    return decision.getString("time") + decision.getLong("generation")
        + decision.getString("reason").hashCode();
  }

  /** Whether spectra or labels have come since `nextId` was `id`. */
  public boolean hasLessonsSince(long id) {
    return lastLesson >= id;
  }

  /** Answers with a lower id are of the instrument as it was before it last changed suddenly. */
  public long lastSuddenChange() {
    return lastSuddenChange;
  }

  public int answerCount() {
    return answers.size();
  }

  /** The runtime's log entry, with its `id`, and `true_label` if the operator gave one. */
  public JSONObject answerAt(int index) throws IOException, JSONException {
    long id = answers.get(index);
    JSONObject answer = journal.read(id).put("id", id);
    return answer.putOpt("true_label", labels.get(answer.optLong("spot", -1)));
  }

  public JSONObject answer(long id) throws IOException, JSONException {
    int index = Collections.binarySearch(answers, id);
    if (index < 0)
      throw new IOException("there is no such answer");
    return answerAt(index);
  }

  public int decisionCount() {
    return decisions.size();
  }

  public JSONObject decisionAt(int index) throws IOException, JSONException {
    return journal.read(decisions.get(index));
  }
}
