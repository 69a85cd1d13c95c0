package org.libsadapt.reading;

import java.io.IOException;

/** A fault in a file's content, which trying again would not mend. */
public final class Unusable extends IOException {
  private static final long serialVersionUID = 1;

  public Unusable(String cause) {
    super(cause);
  }
}
