package org.libsadapt.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import org.json.JSONException;
import org.json.JSONObject;

/** The operator's choices, and how far learning has come. Each change is on storage at once. */
public final class Settings {
  private static final int FORMAT = 1;

  private final File path;
  private JSONObject fields = new JSONObject();

  public Settings(File path) throws IOException {
    this.path = path;
    try {
      if (path.exists())
        fields = new JSONObject(new String(Disk.read(path), UTF_8));
    } catch (JSONException damaged) {
      // The defaults lose no answer, and the screen shows them.
    }
    if (fields.optInt("format") > FORMAT) {
      throw new IOException("the settings are from a newer release of the app; install that again");
    }
  }

  /** The address of the watched folder. Empty if there is none. */
  public String folder() {
    return fields.optString("folder");
  }

  public void setFolder(String address) throws IOException, JSONException {
    set("folder", address);
  }

  /** Whether the operator has stopped all adaptation that they do not order. */
  public boolean paused() {
    return fields.optBoolean("paused");
  }

  public void setPaused(boolean paused) throws IOException, JSONException {
    set("paused", paused);
  }

  /** The history's next id when the last whole adaptation began. */
  public long adaptedAt() {
    return fields.optLong("adapted_at");
  }

  public void setAdaptedAt(long id) throws IOException, JSONException {
    set("adapted_at", id);
  }

  /** The history's next id at the last rollback. */
  public long rolledBackAt() {
    return fields.optLong("rolled_back_at");
  }

  public void setRolledBackAt(long id) throws IOException, JSONException {
    set("rolled_back_at", id);
  }

  private void set(String name, Object value) throws IOException, JSONException {
    JSONObject changed = new JSONObject(fields.toString()).put("format", FORMAT).put(name, value);
    Disk.replace(path, new ByteArrayInputStream(changed.toString().getBytes(UTF_8)));
    fields = changed;
  }
}
