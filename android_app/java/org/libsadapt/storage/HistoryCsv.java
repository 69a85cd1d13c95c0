package org.libsadapt.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** The history as a table, with the columns of `libsadapt predict` and a few of its own. */
public final class HistoryCsv {
  private static final String[] FIELDS = {"source", "index", "status", "label", "confidence",
      "novelty", "novel", "generation", "time", "model", "true_label", "error"};
  private static final Pattern FORMULA = Pattern.compile("\\s*[=+\\-@]|[\\t\\r]");
  private static final Pattern NUMBER = Pattern.compile("-?[0-9]+(\\.[0-9]+)?");
  private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",;\\t\\r\\n]");

  private HistoryCsv() {}

  /** Writes a row for each answer, oldest first. Earlier models' oxides get columns too. */
  public static void write(History history, OutputStream stream) throws IOException, JSONException {
    Set<String> columns = new LinkedHashSet<>(Arrays.asList(FIELDS));
    for (int i = 0; i < history.answerCount(); i++) {
      columns.addAll(cells(history.answerAt(i)).keySet());
    }
    Writer table = new BufferedWriter(new OutputStreamWriter(stream, UTF_8));
    Map<String, Object> heading = new LinkedHashMap<>();
    for (String column : columns) heading.put(column, column);
    writeRow(table, columns, heading);
    for (int i = 0; i < history.answerCount(); i++) {
      writeRow(table, columns, cells(history.answerAt(i)));
    }
    table.flush();
  }

  private static Map<String, Object> cells(JSONObject answer) throws JSONException {
    Map<String, Object> cells = new LinkedHashMap<>();
    for (String field : FIELDS) cells.put(field, answer.opt(field));
    JSONArray oxides = answer.optJSONArray("oxides");
    for (int k = 0; oxides != null && k < oxides.length(); k++) {
      JSONObject oxide = oxides.getJSONObject(k);
      String name = oxide.getString("name");
      cells.put(name, oxide.opt("content"));
      cells.put(name + "_low", oxide.opt("low"));
      cells.put(name + "_high", oxide.opt("high"));
    }
    return cells;
  }

  private static void writeRow(Writer table, Set<String> columns, Map<String, Object> cells)
      throws IOException {
    String separator = "";
    for (String column : columns) {
      table.append(separator).append(format(cells.get(column)));
      separator = ",";
    }
    table.append("\r\n");
  }

  private static String format(Object value) {
    if (value instanceof Boolean)
      return (Boolean) value ? "1" : "0";
    if (value instanceof Number)
      return value.toString();
    if (!(value instanceof String))
      return "";
    String text = (String) value;
    // A spreadsheet would run such a name as a formula.
    if (FORMULA.matcher(text).lookingAt() && !NUMBER.matcher(text).matches())
      text = "'" + text;
    return NEEDS_QUOTES.matcher(text).find() ? '"' + text.replace("\"", "\"\"") + '"' : text;
  }
}
