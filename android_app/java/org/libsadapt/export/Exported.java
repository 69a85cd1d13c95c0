package org.libsadapt.export;

/** What can be exported. */
public enum Exported {
  /** One row for each spot, with its current answer. */
  ANSWERS,
  SHOTS,
  SPECTRA,
  /** It needs no runtime, and so is no Export. */
  REPORT;

  public Export begin() {
    return this == SPECTRA ? new SpectraExport() : new TableExport(this == ANSWERS);
  }
}
