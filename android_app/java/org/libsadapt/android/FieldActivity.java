package org.libsadapt.android;

import android.Manifest;
import android.app.Activity;
import android.content.ActivityNotFoundException;
import android.content.ClipData;
import android.content.Intent;
import android.content.UriPermission;
import android.net.Uri;
import android.os.Bundle;
import android.os.Handler;
import android.os.HandlerThread;
import android.webkit.JavascriptInterface;
import android.webkit.ValueCallback;
import android.widget.Toast;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.libsadapt.analyser.Analyser;
import org.libsadapt.analyser.Platform;
import org.libsadapt.analyser.Screen;
import org.libsadapt.export.Exported;

/** The window: it joins the page to a Screen, and shows Android's pickers. */
public final class FieldActivity extends Activity implements Screen.Window {
  // What a picker is for. Each kind of export has a number of its own, from EXPORT on.
  private static final int FILES = 1, FOLDER = 2, EXPORT = 3;
  private static Handler worker;

  private final Screen screen = new Screen(this);
  private PageView page;
  private PositionUpdates positions;
  private boolean visible;

  @Override
  protected void onCreate(Bundle saved) {
    super.onCreate(saved);
    if (worker == null) {
      HandlerThread thread = new HandlerThread("screen");
      thread.start();
      worker = new Handler(thread.getLooper());
    }
    page = new PageView(this, new Bridge());
    setContentView(page);
    positions = new PositionUpdates(this);
    RetrainingJob.schedule(getApplicationContext());
    // A restored activity is given its first intent again, whose files have been answered.
    boolean fromRecents =
        (getIntent().getFlags() & Intent.FLAG_ACTIVITY_LAUNCHED_FROM_HISTORY) != 0;
    if (saved == null && !fromRecents)
      open(filesOf(getIntent()));
  }

  @Override
  protected void onNewIntent(Intent intent) {
    super.onNewIntent(intent);
    open(filesOf(intent));
  }

  @Override
  protected void onStart() {
    super.onStart();
    visible = true;
  }

  @Override
  protected void onStop() {
    visible = false;
    positions.run(false);
    super.onStop();
  }

  @Override
  protected void onDestroy() {
    page.destroy();
    super.onDestroy();
  }

  @Override
  public void onBackPressed() {
    page.run("goBack()", new ValueCallback<String>() {
      @Override
      public void onReceiveValue(String wentBack) {
        if (!"true".equals(wentBack))
          moveTaskToBack(true);
      }
    });
  }

  /** The page's `window.android`. */
  public final class Bridge {
    @JavascriptInterface
    public void send(final int ticket, final String request) {
      worker.post(new Runnable() {
        @Override
        public void run() {
          page.run(screen.reply(ticket, request), null);
        }
      });
    }
  }

  @Override
  public Platform platform() {
    return (Platform) getApplication();
  }

  @Override
  public Analyser analyser() throws IOException {
    return ((AnalyserApplication) getApplication()).analyser();
  }

  @Override
  public void sustain(final boolean watching, final boolean locating) {
    runOnUiThread(new Runnable() {
      @Override
      public void run() {
        page.setKeepScreenOn(watching);
        positions.run(locating && visible);
      }
    });
  }

  @Override
  public void askToLocate() {
    runOnUiThread(new Runnable() {
      @Override
      public void run() {
        // From Android 12, a request for the precise position alone is ignored.
        String[] both = {
            Manifest.permission.ACCESS_FINE_LOCATION, Manifest.permission.ACCESS_COARSE_LOCATION};
        requestPermissions(both, 0);
      }
    });
  }

  @Override
  public void chooseFiles() {
    Intent picker = new Intent(Intent.ACTION_OPEN_DOCUMENT).addCategory(Intent.CATEGORY_OPENABLE);
    choose(picker.setType("*/*").putExtra(Intent.EXTRA_ALLOW_MULTIPLE, true), FILES);
  }

  @Override
  public void chooseFolder() {
    choose(new Intent(Intent.ACTION_OPEN_DOCUMENT_TREE), FOLDER);
  }

  @Override
  public void chooseExport(Exported what, String name) {
    Intent picker = new Intent(Intent.ACTION_CREATE_DOCUMENT).addCategory(Intent.CATEGORY_OPENABLE);
    // With any other type that does not fit the name, a provider adds a suffix of its own.
    picker.setType(name.endsWith(".csv") ? "text/csv" : "application/octet-stream");
    choose(picker.putExtra(Intent.EXTRA_TITLE, name), EXPORT + what.ordinal());
  }

  private void choose(final Intent picker, final int purpose) {
    runOnUiThread(new Runnable() {
      @Override
      public void run() {
        try {
          startActivityForResult(picker, purpose);
        } catch (ActivityNotFoundException absent) {
          Toast.makeText(FieldActivity.this, "This phone has no file picker.", Toast.LENGTH_LONG)
              .show();
        }
      }
    });
  }

  @Override
  protected void onActivityResult(final int purpose, int result, final Intent choice) {
    if (result != RESULT_OK || choice == null)
      return;
    if (purpose == FILES) {
      open(filesOf(choice));
      return;
    }
    worker.post(new Runnable() {
      @Override
      public void run() {
        if (purpose == FOLDER)
          watch(choice.getData());
        if (purpose >= EXPORT)
          export(Exported.values()[purpose - EXPORT], choice.getData());
        page.run("refresh()", null);
      }
    });
  }

  private static List<Uri> filesOf(Intent intent) {
    List<Uri> files = new ArrayList<>();
    try {
      Object shared =
          intent.hasExtra(Intent.EXTRA_STREAM) ? intent.getExtras().get(Intent.EXTRA_STREAM) : null;
      for (Object item :
          shared instanceof List ? (List<?>) shared : Collections.singleton(shared)) {
        if (item instanceof Uri)
          files.add((Uri) item);
      }
    } catch (RuntimeException foreignExtras) {
      // Android has copied the shared addresses to the clip, where a picker puts them too.
    }
    ClipData clip = files.isEmpty() ? intent.getClipData() : null;
    for (int i = 0; clip != null && i < clip.getItemCount(); i++) {
      if (clip.getItemAt(i).getUri() != null)
        files.add(clip.getItemAt(i).getUri());
    }
    if (files.isEmpty() && intent.getData() != null)
      files.add(intent.getData());
    return files;
  }

  private void open(List<Uri> files) {
    final List<String> addresses = new ArrayList<>();
    for (Uri file : files) addresses.add(file.toString());
    if (addresses.isEmpty())
      return;
    worker.post(new Runnable() {
      @Override
      public void run() {
        screen.open(addresses);
        answerOpened();
      }
    });
  }

  /** A few files in each turn of the worker, so that the page's requests are served between. */
  private void answerOpened() {
    worker.post(new Runnable() {
      @Override
      public void run() {
        if (screen.answerOpened())
          answerOpened();
        page.run("refresh()", null);
      }
    });
  }

  private void watch(Uri tree) {
    int reading = Intent.FLAG_GRANT_READ_URI_PERMISSION;
    try {
      getContentResolver().takePersistableUriPermission(tree, reading);
      screen.watch(tree.toString());
      for (UriPermission held : getContentResolver().getPersistedUriPermissions()) {
        if (held.getUri().equals(tree))
          continue;
        getContentResolver().releasePersistableUriPermission(held.getUri(), reading);
      }
    } catch (RuntimeException error) {
      screen.fail("Android gave no lasting access to the folder", error);
    }
  }

  private void export(Exported what, final Uri file) {
    screen.export(what, new Screen.Destination() {
      @Override
      public OutputStream open() throws IOException {
        try {
          // Since Android 10 a plain "w" may leave the end of an older, longer file.
          return getContentResolver().openOutputStream(file, "wt");
        } catch (FileNotFoundException | IllegalArgumentException modeUnknownToProvider) {
          return getContentResolver().openOutputStream(file, "w");
        }
      }
    });
  }
}
