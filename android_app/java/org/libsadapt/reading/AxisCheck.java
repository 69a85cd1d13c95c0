package org.libsadapt.reading;

import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;

/** Tells the wavelengths of one spectrum, in nm, from other columns that would be answered too. */
final class AxisCheck {
  private static final double LEAST_MIDDLE = 50, MOST_MIDDLE = 1500, LEAP_STEPS = 20;
  private static final Pattern OTHER_UNIT = Pattern.compile(
      "(?i)^\\W*(?:(?:pixel|px|channel)s?\\W*(?:no|nr|number|index)?\\W*(?:[\t;,| ]|$)[a-z]"
      + "|wavenumber|raman|[^\t;,|]*(?:cm\\W{0,3}1|1/cm))");

  private AxisCheck() {}

  static void check(Columns columns) throws Unusable {
    double[] axis = columns.wavelength, sizes = new double[axis.length - 1];
    if (!runsOneWay(axis)) {
      throw new Unusable("neither column runs one way, as wavelengths do");
    }
    double risen = 0, fallen = 0;
    for (int i = 0; i < sizes.length; i++) {
      double step = axis[i + 1] - axis[i];
      if (step > 0)
        risen += step;
      if (step < 0)
        fallen -= step;
      sizes[i] = Math.abs(step);
    }
    double[] sorted = sorted(axis);
    double least = sorted[0], most = sorted[axis.length - 1], middle = sorted[axis.length / 2];
    double usualStep = sorted(sizes)[sizes.length / 2];
    refuseStrays(columns, usualStep);

    String span = String.format(Locale.ROOT, "its axis runs from %.6g to %.6g", least, most);
    boolean counting = least < LEAST_MIDDLE && usualStep == Math.rint(usualStep);
    if (counting)
      throw new Unusable(span + ", like pixel numbers. Export wavelengths in nm");
    if (!(least > 0 && middle >= LEAST_MIDDLE && middle <= MOST_MIDDLE)
        || OTHER_UNIT.matcher(columns.heading()).find()) {
      throw new Unusable(span + ", and is not wavelengths in nm. Export it in nm");
    }
    if (Math.max(risen, fallen) > 1.6 * (most - least)) {
      throw new Unusable("its wavelengths begin again. Save each spectrum in a file of its own");
    }
    columns.requireWhole(usualStep);
  }

  /** Detectors that overlap step back now and then, and rounding repeats a value. */
  static boolean runsOneWay(double[] values) {
    int rising = 0, falling = 0;
    for (int i = 1; i < values.length; i++) {
      if (values[i] > values[i - 1])
        rising++;
      if (values[i] < values[i - 1])
        falling++;
    }
    return Math.min(rising, falling) <= values.length / 10
        && Math.max(rising, falling) >= 0.7 * (values.length - 1);
  }

  /** One mistyped wavelength would pass for a detector, and hide all that it overlaps. */
  private static void refuseStrays(Columns columns, double usualStep) throws Unusable {
    double[] axis = columns.wavelength;
    for (int i = 0; i < axis.length; i++) {
      boolean nearBefore = i > 0 && Math.abs(axis[i] - axis[i - 1]) <= LEAP_STEPS * usualStep;
      boolean nearAfter =
          i + 1 < axis.length && Math.abs(axis[i + 1] - axis[i]) <= LEAP_STEPS * usualStep;
      if (!nearBefore && !nearAfter) {
        throw new Unusable(columns.quote(columns.line[i]) + " has a wavelength out of order");
      }
    }
  }

  private static double[] sorted(double[] values) {
    double[] copy = values.clone();
    Arrays.sort(copy);
    return copy;
  }
}
