package org.libsadapt.android;

import static java.nio.charset.StandardCharsets.UTF_8;

import android.app.Application;
import android.content.pm.PackageManager;
import android.location.Location;
import android.location.LocationManager;
import android.net.Uri;
import android.os.Build;
import android.os.SystemClock;
import android.system.Os;
import android.system.OsConstants;
import android.util.Log;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.libsadapt.analyser.Analyser;
import org.libsadapt.analyser.Document;
import org.libsadapt.analyser.Platform;
import org.libsadapt.analyser.Position;
import org.libsadapt.protocol.NativeCommand;
import org.libsadapt.storage.Disk;
import org.libsadapt.storage.Journal;

/** Holds the process's one Analyser, for the activity and the job. */
public final class AnalyserApplication extends Application implements Platform, Journal.Sink {
  private static final float WORST_ACCURACY_METRES = 100;

  private Analyser analyser;
  private Journal journal;

  @Override
  public void onCreate() {
    super.onCreate();
    journal = new Journal(home(), this);
  }

  /** Reads files at first use, so it is not for the main thread. */
  synchronized Analyser analyser() throws IOException {
    if (analyser == null)
      analyser = new Analyser(this);
    return analyser;
  }

  @Override
  public File home() {
    // Left out of cloud backups, and of transfers to a new phone, which allowBackup is not.
    return getNoBackupFilesDir();
  }

  @Override
  public List<String> runtimeCommand() {
    return NativeCommand.of(new File(getApplicationInfo().nativeLibraryDir));
  }

  @Override
  public InputStream asset(String name) throws IOException {
    return getAssets().open(name);
  }

  @Override
  public Document folder(String address) throws IOException {
    return ProvidedDocument.folder(getContentResolver(), Uri.parse(address));
  }

  @Override
  public Document file(String address) {
    return ProvidedDocument.file(getContentResolver(), Uri.parse(address));
  }

  @Override
  public Position position() {
    try {
      LocationManager locations = getSystemService(LocationManager.class);
      Location fix = locations.getLastKnownLocation(LocationManager.GPS_PROVIDER);
      if (fix == null || fix.getAccuracy() > WORST_ACCURACY_METRES)
        return null;
      // By the phone's clock, as a file's time is. The fix's own time is the satellites'.
      long age = (SystemClock.elapsedRealtimeNanos() - fix.getElapsedRealtimeNanos()) / 1_000_000;
      return new Position(fix.getLatitude(), fix.getLongitude(), System.currentTimeMillis() - age);
    } catch (SecurityException | IllegalArgumentException notAllowedOrNoReceiver) {
      return null;
    }
  }

  @Override
  public void runOrderedJob() {
    RetrainingJob.order(this);
  }

  @Override
  public Journal journal() {
    return journal;
  }

  @Override
  public void log(String line) {
    Log.w("libsadapt", line);
  }

  @Override
  public String describe() {
    String facts = Build.MANUFACTURER + " " + Build.MODEL + ", Android " + Build.VERSION.RELEASE
        + ", " + Build.FINGERPRINT + "\nkernel " + Os.uname().release + ", pages of "
        + Os.sysconf(OsConstants._SC_PAGESIZE) + " bytes\n";
    try {
      facts += "libsadapt " + getPackageManager().getPackageInfo(getPackageName(), 0).versionName;
      // An app needs no permission to read its own lines, and is shown no others.
      ProcessBuilder logcat = new ProcessBuilder("logcat", "-d", "-t", "1000");
      byte[] lines = Disk.read(logcat.redirectErrorStream(true).start().getInputStream());
      return facts + "\n\n" + new String(lines, UTF_8);
    } catch (IOException | PackageManager.NameNotFoundException error) {
      return facts + "\n" + error;
    }
  }
}
