package org.libsadapt.field;

import static org.libsadapt.protocol.Session.request;

import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Refusal;
import org.libsadapt.protocol.Session;
import org.libsadapt.reading.ShotFile;
import org.libsadapt.reading.Unusable;
import org.libsadapt.storage.History;
import org.libsadapt.storage.KeptSpectra;
import org.libsadapt.storage.Settings;

/**
 * Shows a new runtime the latest spectra again.
 *
 * <p>USTM is in the runtime's memory, and Android ends an app soon after it leaves the screen.
 * Without this, the job at night would have nothing of the day to learn from.
 */
final class Reminder {
  // What calibration looks back over. A model without a classifier has no USTM.
  private static final int CALIBRATION_SPECTRA = 512;

  private final History history;
  private final KeptSpectra spectra;
  private final Settings settings;

  Reminder(History history, KeptSpectra spectra, Settings settings) {
    this.history = history;
    this.spectra = spectra;
    this.settings = settings;
  }

  void remind(Session session) throws IOException, JSONException {
    Frame frame = new Frame(session);
    for (JSONObject first : firstAnswers(session)) {
      try (ShotFile file = new ShotFile(spectra.path(first.getLong("file")))) {
        if (first.has("averaged")) {
          frame.send();
          Shots spot = new Shots(session, file, request("answer").put("spot", true), 0, file.shots);
          while (spot.hasNext()) spot.next();
        } else {
          for (int row = first.getInt("row"); row < file.shots; row++) frame.add(file, row);
        }
      } catch (Unusable | Refusal | FileNotFoundException damaged) {
        // One spectrum fewer is no reason to stop the app.
      }
    }
    frame.send();
  }

  /** Of each recent file, oldest first, the first answer that the runtime has room for. */
  private Deque<JSONObject> firstAnswers(Session session) throws IOException, JSONException {
    Deque<JSONObject> firsts = new ArrayDeque<>();
    JSONObject status = session.ask(request("status"));
    history.addDecisions(status);
    // Spectra from before a rollback would undo it. Those from before a sudden change would have
    // the runtime calibrate to a blend of the instrument's two states.
    long oldest = Math.max(settings.rolledBackAt(), history.lastSuddenChange());
    int room = Math.max(status.getInt("ustm"), CALIBRATION_SPECTRA);
    for (int i = history.answerCount() - 1; i >= 0 && room > 0; i--) {
      JSONObject answer = history.answerAt(i);
      if (answer.getLong("id") < oldest)
        break;
      if (!answer.has("file"))
        continue;
      long file = answer.getLong("file");
      if (!spectra.has(file) || !answer.get("model").equals(session.hello.get("model")))
        break;
      if (!firsts.isEmpty() && firsts.getFirst().getLong("file") == file)
        firsts.removeFirst();
      firsts.addFirst(answer);
      room--;
    }
    return firsts;
  }

  /** Rows of several files in one request, since the runtime syncs its log for each. */
  private static final class Frame {
    private final Session session;
    private final ByteArrayOutputStream rows = new ByteArrayOutputStream();
    private JSONArray positions = new JSONArray();
    private byte[] axis;

    Frame(Session session) {
      this.session = session;
    }

    void add(ShotFile file, int row) throws IOException, JSONException {
      boolean full = rows.size() >= Shots.FRAME_BYTES || positions.length() == Shots.FRAME_ROWS;
      if (full || !Arrays.equals(axis, file.axis))
        send();
      axis = file.axis;
      rows.write(file.rows(row, 1));
      positions.put(file.oneSpot ? row : -1);
    }

    void send() throws IOException, JSONException {
      if (rows.size() == 0)
        return;
      try {
        session.setAxis(axis);
        session.ask(request("answer").put("shots", positions), rows.toByteArray());
      } catch (Refusal damagedOrFull) {
        // Nor is this, or no new spectrum could ever take their place.
      }
      rows.reset();
      positions = new JSONArray();
    }
  }
}
