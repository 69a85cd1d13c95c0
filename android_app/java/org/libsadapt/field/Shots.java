package org.libsadapt.field;

import java.io.IOException;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Session;
import org.libsadapt.reading.ShotFile;

/** Sends some rows of a file to the runtime, one frame for each call of `next`. */
final class Shots {
  static final int FRAME_BYTES = 1 << 20, FRAME_ROWS = 64;

  private final Session session;
  private final ShotFile file;
  private final JSONObject request;
  private final int end;
  private int row;

  /** `request` is an `answer` or a `label`, for the rows from `first` up to `end`. */
  Shots(Session session, ShotFile file, JSONObject request, int first, int end)
      throws IOException, JSONException {
    this.session = session;
    this.file = file;
    this.request = request;
    this.end = end;
    row = first;
    session.setAxis(file.axis);
  }

  boolean hasNext() {
    return row < end;
  }

  /** The reply to the next frame. */
  JSONObject next() throws IOException, JSONException {
    int fit = Math.max(1, Math.min(FRAME_ROWS, FRAME_BYTES / (4 * file.channels)));
    int first = row, count = Math.min(fit, end - first);
    JSONArray positions = new JSONArray(), saturated = new JSONArray();
    for (; row < first + count; row++) {
      positions.put(file.oneSpot ? row : -1);
      saturated.put(file.isSaturated(row) ? 1 : 0);
    }
    boolean asSpot = request.optBoolean("spot");
    request.put("shots", positions)
        .put("saturated", saturated)
        .put("index", asSpot ? 0 : first)
        .put("more", asSpot && hasNext());
    return session.ask(request, file.rows(first, count));
  }
}
