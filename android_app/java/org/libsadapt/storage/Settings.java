package org.libsadapt.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.util.Iterator;
import org.json.JSONException;
import org.json.JSONObject;

/** The operator's choices. Each change is on storage at once. */
public final class Settings {
  private static final int FORMAT = 3;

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

  /** The address of the watched `folder`, the `site` or the `sample`. Empty if there is none. */
  public String text(String name) {
    return fields.optString(name);
  }

  /** Null if there is none. It must not be changed. */
  public JSONObject object(String name) {
    return fields.optJSONObject(name);
  }

  /** It must not be changed. */
  public JSONObject all() {
    return fields;
  }

  public boolean isOn(String name) {
    return fields.optBoolean(name);
  }

  /** A null value removes the setting. */
  public void set(String name, Object value) throws IOException, JSONException {
    store(new JSONObject(fields.toString()).put(name, value));
  }

  /** Changes several, so that a kill leaves all of them changed or none. */
  public void set(JSONObject values) throws IOException, JSONException {
    JSONObject changed = new JSONObject(fields.toString());
    for (Iterator<String> names = values.keys(); names.hasNext();) {
      String name = names.next();
      changed.put(name, values.get(name));
    }
    store(changed);
  }

  private void store(JSONObject changed) throws IOException, JSONException {
    changed.put("format", FORMAT);
    Disk.replace(path, new ByteArrayInputStream(changed.toString().getBytes(UTF_8)));
    fields = changed;
  }
}
