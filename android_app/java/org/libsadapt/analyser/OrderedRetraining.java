package org.libsadapt.analyser;

import java.io.IOException;
import org.json.JSONException;

/**
 * The job that sees the operator's "Adapt now" through.
 *
 * <p>Android freezes an app soon after it leaves the screen and ignores its wake locks, unless it
 * is running a job. If the app or the runtime was ended meanwhile, the retraining begins again.
 */
public final class OrderedRetraining extends Work {
  // A retraining that itself ends the runtime must not be tried for ever.
  private static final int ATTEMPTS = 3;

  @Override
  public void run(Analyser analyser) throws IOException, JSONException, InterruptedException {
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
      try {
        if (!analyser.retrainIfOrdered())
          break;
        if (!awaitRetraining(analyser))
          return;
      } catch (IOException endedInARequest) {
        if (attempt == ATTEMPTS)
          throw endedInARequest;
      }
    }
    analyser.forgetOrder();
  }
}
