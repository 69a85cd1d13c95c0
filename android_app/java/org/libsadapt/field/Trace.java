package org.libsadapt.field;

import java.io.IOException;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import org.json.JSONArray;
import org.json.JSONException;
import org.libsadapt.reading.ShotFile;

/** A spectrum thinned for the screen. Each column keeps its extremes, so no line is lost. */
final class Trace {
  private static final int COLUMNS = 500;

  private Trace() {}

  /** Rising [nm, least, most] of the finite channels between `from` and `to` nm. */
  static JSONArray of(ShotFile file, int row, double from, double to)
      throws IOException, JSONException {
    DoubleBuffer axis = ShotFile.numbers(file.axis).asDoubleBuffer();
    FloatBuffer values = ShotFile.numbers(file.rows(row, 1)).asFloatBuffer();
    double first = to, last = from;
    for (int i = 0; i < file.channels; i++) {
      first = Math.min(first, Math.max(from, axis.get(i)));
      last = Math.max(last, Math.min(to, axis.get(i)));
    }
    double[] place = new double[COLUMNS], least = new double[COLUMNS], most = new double[COLUMNS];
    Arrays.fill(least, Double.POSITIVE_INFINITY);
    Arrays.fill(most, Double.NEGATIVE_INFINITY);
    for (int i = 0; i < file.channels; i++) {
      double nanometres = axis.get(i), value = values.get(i);
      if (nanometres < first || nanometres > last || !(Math.abs(value) <= Float.MAX_VALUE))
        continue;
      int column = Math.min(COLUMNS - 1, (int) ((nanometres - first) / (last - first) * COLUMNS));
      if (value > most[column])
        place[column] = nanometres;
      least[column] = Math.min(least[column], value);
      most[column] = Math.max(most[column], value);
    }
    JSONArray points = new JSONArray();
    for (int column = 0; column < COLUMNS; column++) {
      if (least[column] > most[column])
        continue;
      points.put(new JSONArray().put(place[column]).put(least[column]).put(most[column]));
    }
    return points;
  }
}
