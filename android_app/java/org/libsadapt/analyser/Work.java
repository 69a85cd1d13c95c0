package org.libsadapt.analyser;

import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.json.JSONException;

/** One run of a job, which Android may stop at any time. */
public abstract class Work {
  private static final long POLL_MILLISECONDS = 200;

  private final CountDownLatch stopped = new CountDownLatch(1);

  public abstract void run(Analyser analyser)
      throws IOException, JSONException, InterruptedException;

  /** False if the job was stopped before the retraining ended. */
  final boolean awaitRetraining(Analyser analyser)
      throws IOException, JSONException, InterruptedException {
    while (!stopped.await(POLL_MILLISECONDS, TimeUnit.MILLISECONDS)) {
      if (!analyser.isRetraining())
        return true;
    }
    return false;
  }

  /** Returns at once, from any thread. */
  public final void stop() {
    stopped.countDown();
  }

  public final boolean isStopped() {
    return stopped.getCount() == 0;
  }
}
