package org.libsadapt.reading;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** A text's longest run of two-number rows, as one notation reads it. */
final class Columns {
  static final int LEAST_ROWS = 8;
  private static final int NEARBY_STEPS = 5;
  // An intensity after an empty cell, or after what a spreadsheet writes for a lost value.
  private static final Pattern NO_WAVELENGTH =
      Pattern.compile("(?i)(?:n/?a|#n/a|#[a-z/0]+[!?]|-*)[\\t;,|] *[-+]?[0-9][-+0-9.,e]*\\s*");

  final double[] wavelength, intensity;
  /** Where each row is in the text, from 0. */
  final int[] line;

  private final String[] text;
  private final Notation notation;
  // The first line of the run that comes second in length, if that could be a spectrum too.
  private int rival = -1;

  Columns(String[] text, Notation notation) {
    this.text = text;
    this.notation = notation;
    List<double[]> longest = new ArrayList<>(), run = new ArrayList<>();
    for (int i = 0; i <= text.length; i++) {
      double[] row = i < text.length ? notation.row(text[i]) : null;
      if (row != null && row.length == 2) {
        run.add(new double[] {row[0], row[1], i});
      } else if (i == text.length || !isRemark(i, row)) {
        List<double[]> shorter = run.size() > longest.size() ? longest : run;
        if (shorter != run)
          longest = run;
        if (shorter.size() >= LEAST_ROWS)
          rival = (int) shorter.get(0)[2];
        run = new ArrayList<>();
      }
    }
    double[] left = new double[longest.size()], right = new double[left.length];
    line = new int[left.length];
    for (int i = 0; i < line.length; i++) {
      left[i] = longest.get(i)[0];
      right[i] = longest.get(i)[1];
      line[i] = (int) longest.get(i)[2];
    }
    boolean swapped = !AxisCheck.runsOneWay(left) && AxisCheck.runsOneWay(right);
    wavelength = swapped ? right : left;
    intensity = swapped ? left : right;
  }

  private boolean isRemark(int i, double[] row) {
    if (row != null)
      return row.length == 0;
    return text[i].startsWith("#") && !NO_WAVELENGTH.matcher(text[i]).matches();
  }

  boolean isAmong(List<Columns> others) {
    for (Columns other : others) {
      if (Arrays.equals(wavelength, other.wavelength)
          && Arrays.equals(intensity, other.intensity)) {
        return true;
      }
    }
    return false;
  }

  /** The last line before the rows that is not empty, which may name their units. */
  String heading() {
    for (int i = line[0] - 1; i >= 0; i--) {
      List<String> cells = notation.cells(text[i]);
      if (!cells.isEmpty())
        return text[i];
    }
    return "";
  }

  /** Throws if a bad line has cut off rows, which must not pass for a preamble or a footer. */
  void requireWhole(double usualStep) throws Unusable {
    int first = line[0], last = line[line.length - 1];
    for (int i = 0; i < text.length; i++) {
      if (i >= first && i <= last)
        continue;
      double end = wavelength[i < first ? 0 : line.length - 1];
      boolean adjoins = i == first - 1 || i == last + 1;
      if (i == rival || (adjoins && NO_WAVELENGTH.matcher(text[i]).matches())
          || hasNumberNear(text[i], adjoins, end, NEARBY_STEPS * usualStep)) {
        throw new Unusable(quote(breakFrom(i < first ? first : last, i < first ? -1 : 1))
            + " is among the rows, but is not a wavelength and an intensity");
      }
    }
  }

  private boolean hasNumberNear(String content, boolean adjoins, double end, double reach) {
    List<String> cells = notation.cells(content);
    if (cells.isEmpty())
      return false;
    // A heading may well name the first wavelength, but not with an intensity beside it.
    boolean rowLike = adjoins && cells.size() == 2 && notation.value(cells.get(1)) != null;
    String first = rowLike ? cells.get(0).replaceAll("^\\D+|\\D+$", "") : cells.get(0);
    Double start = notation.value(first);
    return start != null && Math.abs(start - end) <= reach;
  }

  private int breakFrom(int row, int direction) {
    int i = row + direction;
    while (isRemark(i, notation.row(text[i]))) i += direction;
    return i;
  }

  String quote(int i) {
    String content = text[i].trim().replace('\t', ' ');
    return "line " + (i + 1) + " (" + content.substring(0, Math.min(40, content.length())) + ")";
  }
}
