package org.libsadapt.analyser;

import org.json.JSONException;
import org.json.JSONObject;

/** What the operator said they were shooting when a file appeared. */
final class Subject {
  final String site, sample;
  /** When those two were set, in milliseconds since 1970. */
  final long since;
  /** One of StandardShots', during a check or a standardization. Else null. */
  final JSONObject standard;

  /** From the settings, or from what `saved` gave. */
  Subject(JSONObject fields) {
    this(fields.optString("site"), fields.optString("sample"), fields.optLong("since"),
        fields.optJSONObject("standard"));
  }

  private Subject(String site, String sample, long since, JSONObject standard) {
    this.site = site;
    this.sample = sample;
    this.since = since;
    this.standard = standard;
  }

  JSONObject saved() throws JSONException {
    JSONObject fields = new JSONObject().put("site", site).put("sample", sample);
    return fields.put("since", since).put("standard", standard);
  }

  /** Without the site and the sample, if they were set only after `time`. */
  Subject namedBy(long time) {
    return time < since ? new Subject("", "", 0, standard) : this;
  }

  /** As `namedBy`, and without a standard that was begun after `time`. */
  Subject asOf(long time) {
    boolean begun = standard == null || standard.optLong("since") <= time;
    return new Subject(site, sample, since, begun ? standard : null).namedBy(time);
  }
}
