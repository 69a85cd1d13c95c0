package org.libsadapt.protocol;

import java.io.IOException;

/** The runtime could not meet one request, and carries on. */
public final class Refusal extends IOException {
  private static final long serialVersionUID = 1;

  public Refusal(String cause) {
    super(cause);
  }
}
