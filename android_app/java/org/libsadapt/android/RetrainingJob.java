package org.libsadapt.android;

import android.app.job.JobInfo;
import android.app.job.JobParameters;
import android.app.job.JobScheduler;
import android.app.job.JobService;
import android.content.ComponentName;
import android.content.Context;
import android.util.SparseArray;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.json.JSONException;
import org.libsadapt.analyser.DormantWork;
import org.libsadapt.analyser.OrderedRetraining;
import org.libsadapt.analyser.Work;

/**
 * Runs DormantWork while the phone is charging and idle, and an OrderedRetraining at once. Android
 * holds a wake lock for a job, and does not freeze its app.
 */
public final class RetrainingJob extends JobService {
  private static final int DORMANT = 1, ORDERED = 2;

  private final SparseArray<Work> running = new SparseArray<>();

  static void schedule(Context context) {
    JobScheduler scheduler = context.getSystemService(JobScheduler.class);
    // Scheduling it again would stop a run, and begin its period anew.
    for (JobInfo pending : scheduler.getAllPendingJobs()) {
      if (pending.getId() == DORMANT)
        return;
    }
    // It has no back-off, which Android refuses for an idle job.
    JobInfo.Builder job = builder(context, DORMANT);
    job.setRequiresCharging(true).setRequiresDeviceIdle(true).setPersisted(true);
    scheduler.schedule(job.setPeriodic(TimeUnit.HOURS.toMillis(1)).build());
  }

  static void order(Context context) {
    JobInfo job = builder(context, ORDERED).setOverrideDeadline(0).build();
    context.getSystemService(JobScheduler.class).schedule(job);
  }

  private static JobInfo.Builder builder(Context context, int id) {
    return new JobInfo.Builder(id, new ComponentName(context, RetrainingJob.class));
  }

  @Override
  public boolean onStartJob(final JobParameters job) {
    final AnalyserApplication app = (AnalyserApplication) getApplication();
    final Work work = job.getJobId() == ORDERED ? new OrderedRetraining() : new DormantWork();
    running.put(job.getJobId(), work);
    new Thread("retraining") {
      @Override
      public void run() {
        try {
          work.run(app.analyser());
        } catch (IOException | JSONException | InterruptedException | RuntimeException error) {
          app.journal().add("retraining is left for the next period: " + error);
        } finally {
          if (!work.isStopped())
            jobFinished(job, false);
        }
      }
    }.start();
    return true;
  }

  @Override
  public boolean onStopJob(JobParameters job) {
    Work work = running.get(job.getJobId());
    if (work != null)
      work.stop();
    // A periodic job comes again of itself.
    return job.getJobId() == ORDERED;
  }
}
