package org.libsadapt.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Session;
import org.libsadapt.storage.TakenFiles;

/** What the runtime made of each shot: its spot's current answer, and its drift correction. */
final class ShotFacts {
  /** Each correction as JSON, by the key that a shot names it with. */
  final Map<String, String> corrections = new HashMap<>();

  private final Map<Long, JSONArray> answers = new HashMap<>();
  private final Map<String, String> keysOfGenerations = new HashMap<>();
  private final JSONArray timeline;
  private final JSONObject labelledUnder;

  ShotFacts(Session session) throws IOException, JSONException {
    byte[] data = session.fetch(Session.request("spectra_facts")).data;
    JSONObject facts = new JSONObject(new String(data, UTF_8));
    timeline = facts.getJSONArray("timeline");
    labelledUnder = facts.getJSONObject("labelled_under");
    JSONArray listed = facts.getJSONArray("answers");
    for (int i = 0; i < listed.length(); i++)
      answers.put(listed.getJSONArray(i).getLong(0), listed.getJSONArray(i));
    JSONObject found = facts.getJSONObject("corrections");
    for (Iterator<String> generations = found.keys(); generations.hasNext();) {
      String generation = generations.next(), text = found.get(generation).toString();
      String key = TakenFiles.fingerprint(TakenFiles.digestOf(text));
      keysOfGenerations.put(generation, key);
      corrections.put(key, text);
    }
  }

  /** Adds `answer`, `warning` and, if it has one, `correction` to one of KeptShots' facts. */
  JSONObject addTo(JSONObject shot) throws JSONException {
    long number = shot.getLong("number");
    JSONArray answer = number > 0 ? answers.get(shot.getLong("spot")) : null;
    shot.put("answer", answer == null ? "" : answer.getString(1));
    shot.put("warning", answer == null ? "" : answer.getString(2));
    // An empty warning must be safe to trust.
    if (shot.getString("answer").isEmpty() && shot.getString("warning").isEmpty())
      shot.put("warning", "unanswered");
    long generation = 0;
    for (int i = 0; i < timeline.length(); i++) {
      if (number >= timeline.getJSONArray(i).getLong(0))
        generation = timeline.getJSONArray(i).getLong(1);
    }
    generation = labelledUnder.optLong(shot.getString("hash"), generation);
    return shot.put("correction", keysOfGenerations.get(Long.toString(generation)));
  }
}
