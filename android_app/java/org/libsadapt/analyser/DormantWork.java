package org.libsadapt.analyser;

import java.io.IOException;
import org.json.JSONException;

/**
 * One run of the job for a charging, idle phone: it catches up with the folder, and retrains.
 *
 * <p>Work that is stopped, or killed, leaves the generation as it was and is due at the next run.
 */
public final class DormantWork extends Work {
  @Override
  public void run(Analyser analyser) throws IOException, JSONException, InterruptedException {
    boolean more = true;
    while (more && !isStopped()) more = analyser.catchUp();
    if (!isStopped() && analyser.retrainIfDue() && !awaitRetraining(analyser))
      analyser.cancelRetraining();
  }
}
