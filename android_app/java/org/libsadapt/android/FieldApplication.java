package org.libsadapt.android;

import android.app.Application;
import android.net.Uri;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.json.JSONException;
import org.libsadapt.field.Document;
import org.libsadapt.field.Field;
import org.libsadapt.field.Platform;
import org.libsadapt.protocol.NativeCommand;

/** Holds the process's one Field, for the activity and the job. */
public final class FieldApplication extends Application implements Platform {
  private Field field;

  /** Reads the history at first use, so it is not for the main thread. */
  synchronized Field field() throws IOException, JSONException {
    if (field == null)
      field = new Field(this, Field.KEPT_BYTES);
    return field;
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
}
