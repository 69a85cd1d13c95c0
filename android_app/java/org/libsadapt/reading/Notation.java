package org.libsadapt.reading;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** One way of writing rows of numbers: a delimiter and a decimal mark. */
final class Notation {
  private static final Pattern NOT_FINITE = Pattern.compile("(?i)[-+]?(?:nan|inf|infinity)");
  private final Pattern delimiter, number;
  private final char mark;

  private Notation(String delimiter, char mark) {
    this.delimiter = Pattern.compile(delimiter);
    this.mark = mark;
    String group = "[" + (mark == '.' ? ',' : '.') + "'\u2019 ]";
    String whole = "(?:[0-9]*|[1-9][0-9]{0,2}(?:" + group + "[0-9]{3}){1,6})";
    number = Pattern.compile("[-+\u2212]?(?=[" + mark + "]?[0-9])" + whole + "(?:[" + mark
        + "][0-9]*)?(?:[eE][-+]?[0-9]+)?");
  }

  static List<Notation> all() {
    // A comma between quotes is part of a number.
    String comma = ",(?![^\",]{0,40}(?:,[^\",]{0,40}){0,3}[0-9]\" *(?:,|$))";
    List<Notation> notations = new ArrayList<>();
    for (String delimiter : new String[] {"\t", ";", "\\|", comma, "[ \t]+", ",[ \t]+"}) {
      notations.add(new Notation(delimiter, '.'));
      notations.add(new Notation(delimiter, ','));
    }
    return notations;
  }

  /** A line's cells, without quotes, and without empty cells before and after them. */
  List<String> cells(String line) {
    List<String> cells = new ArrayList<>();
    for (String piece : delimiter.split(line)) {
      String cell = bare(piece);
      if (!cell.isEmpty() || !cells.isEmpty())
        cells.add(cell);
    }
    while (!cells.isEmpty() && cells.get(cells.size() - 1).isEmpty()) {
      cells.remove(cells.size() - 1);
    }
    return cells;
  }

  /** The numbers of a line that holds nothing else, or null. */
  double[] row(String line) {
    List<String> cells = cells(line);
    double[] values = new double[cells.size()];
    for (int i = 0; i < values.length; i++) {
      Double value = value(cells.get(i));
      if (value == null)
        return null;
      values[i] = value;
    }
    return values;
  }

  /** A cell's number, or null. */
  Double value(String cell) {
    if (!number.matcher(cell).matches()) {
      return NOT_FINITE.matcher(cell).matches() ? Double.valueOf(Double.NaN) : null;
    }
    StringBuilder plain = new StringBuilder();
    for (char letter : cell.toCharArray()) {
      if (letter == mark)
        plain.append('.');
      if (letter == '\u2212')
        plain.append('-');
      if ("0123456789+-eE".indexOf(letter) >= 0)
        plain.append(letter);
    }
    return Double.valueOf(plain.toString());
  }

  private static String bare(String cell) {
    int start = 0, end = cell.length();
    while (start < end && isPadding(cell.charAt(start))) start++;
    while (start < end && isPadding(cell.charAt(end - 1))) end--;
    return cell.substring(start, end);
  }

  private static boolean isPadding(char letter) {
    return " \t\"\ufeff\u200b\u001a".indexOf(letter) >= 0;
  }
}
