package org.libsadapt.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.libsadapt.protocol.Session.request;

import java.io.IOException;
import java.io.OutputStream;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Reply;
import org.libsadapt.protocol.Session;

/** A table of `libsadapt pull`, of spots or of shots, as the runtime writes it. */
final class TableExport implements Export {
  private final boolean perSpot;

  TableExport(boolean perSpot) {
    this.perSpot = perSpot;
  }

  @Override
  public String name(Session session) {
    return perSpot ? "libs-answers.csv" : "libs-shots.csv";
  }

  @Override
  public void write(Session session, OutputStream file) throws IOException, JSONException {
    JSONObject query = request("table").put("per_spot", perSpot);
    Reply page = session.fetch(query.put("after", 0));
    // Without a byte order mark, Excel takes UTF-8 for the computer's own encoding.
    file.write(("\ufeff" + page.fields.getString("heading")).getBytes(UTF_8));
    query.put("until", page.fields.getLong("until"));
    while (page.data.length > 0) {
      file.write(page.data);
      page = session.fetch(query.put("after", page.fields.getLong("last")));
    }
  }

  /** The log is the app's history, and none of it may make way. */
  @Override
  public void saved(Session session) {}
}
