package org.libsadapt.reading;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;

/**
 * Two-column text: a wavelength in nm and an intensity on each line.
 *
 * <p>Every notation that fits is tried, and the file is taken only if those that give wavelengths
 * agree on every number. Lines before and after the rows are passed over.
 */
public final class TextSpectrum {
  public static final int LARGEST_BYTES = 16 << 20;
  private static final int SAMPLED_LINES = 100, LONGEST_LINE = 1000;

  private TextSpectrum() {}

  /** The same spectrum in the inbox format. */
  public static byte[] convert(byte[] content) throws Unusable {
    String[] lines = lines(Normalizer.normalize(new String(content, UTF_8), Normalizer.Form.NFKC));
    List<Columns> judged = new ArrayList<>();
    Columns chosen = null;
    Unusable objection = null;
    for (Notation notation : likeliest(lines)) {
      Columns columns = new Columns(lines, notation);
      if (columns.line.length < Columns.LEAST_ROWS)
        continue;
      // Tabs are white space too, and the narrower notation has judged these rows already.
      if (columns.isAmong(judged))
        continue;
      judged.add(columns);
      try {
        AxisCheck.check(columns);
      } catch (Unusable fault) {
        if (objection == null || isNanometres(columns))
          objection = fault;
        continue;
      }
      if (chosen != null)
        throw ambiguity(chosen, columns);
      chosen = columns;
    }
    if (chosen == null)
      throw objection != null ? objection : noColumns(lines);
    return ShotFile.encode(chosen.wavelength, chosen.intensity);
  }

  private static String[] lines(String text) throws Unusable {
    if (text.indexOf('\0') >= 0) {
      throw new Unusable("it is not a .libs file, nor text in UTF-8 or ASCII. Save it as CSV");
    }
    String[] lines = text.split("\r\n|\n|\r", ShotFile.MOST_CHANNELS + 1);
    if (lines.length > ShotFile.MOST_CHANNELS)
      throw new Unusable("it has over 524,288 lines");
    for (int i = 0; i < lines.length; i++) {
      // No row is so long, and the patterns need not work through it.
      if (lines[i].length() > LONGEST_LINE)
        lines[i] = lines[i].substring(0, LONGEST_LINE) + "...";
    }
    return lines;
  }

  /** The notations that find the most rows in a sample of the lines, or nearly as many. */
  private static List<Notation> likeliest(String[] lines) {
    List<Notation> notations = Notation.all(), likeliest = new ArrayList<>();
    int[] rows = new int[notations.size()];
    int most = 1;
    for (int n = 0; n < rows.length; n++) {
      for (String line : sample(lines)) {
        double[] row = notations.get(n).row(line);
        if (row != null && row.length == 2)
          most = Math.max(most, ++rows[n]);
      }
    }
    for (int n = 0; n < rows.length; n++) {
      if (rows[n] >= 0.9 * most)
        likeliest.add(notations.get(n));
    }
    return likeliest;
  }

  private static List<String> sample(String[] lines) {
    List<String> filled = new ArrayList<>(), sample = new ArrayList<>();
    for (String line : lines) {
      if (!line.trim().isEmpty())
        filled.add(line);
    }
    int stride = filled.size() / SAMPLED_LINES + 1;
    for (int i = 0; i < filled.size(); i += stride) sample.add(filled.get(i));
    return sample;
  }

  // A wrong decimal mark makes wavelengths a thousand times too large, and its objection idle.
  private static boolean isNanometres(Columns columns) {
    return columns.wavelength[columns.line.length / 2] < 2000;
  }

  private static Unusable ambiguity(Columns one, Columns other) {
    int row = 0, rows = Math.min(one.line.length, other.line.length);
    while (row + 1 < rows && one.intensity[row] == other.intensity[row]) row++;
    return new Unusable("the mark in " + one.quote(one.line[row])
        + " may be for decimals or for thousands. Save it without thousands separators");
  }

  private static Unusable noColumns(String[] lines) {
    List<String> sample = sample(lines);
    if (sample.isEmpty())
      return new Unusable("it is empty");
    for (Notation notation : Notation.all()) {
      List<String> cells = notation.cells(sample.get(sample.size() / 2));
      if (cells.size() > 2 && notation.value(cells.get(0)) != null) {
        return new Unusable("it has more than two columns. Export wavelength and intensity alone");
      }
    }
    return new Unusable("it does not have two columns of numbers, wavelength and intensity");
  }
}
