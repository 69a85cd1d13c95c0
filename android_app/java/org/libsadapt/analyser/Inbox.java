package org.libsadapt.analyser;

import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.protocol.Session;
import org.libsadapt.storage.Disk;
import org.libsadapt.storage.TakenFiles;

/**
 * The runtime's inbox, which answers a file exactly once, whenever either side is killed.
 *
 * <p>A file is staged under its fingerprint, that is recorded, and the file is moved in. So one
 * that is found staged is moved in if it was recorded, and otherwise will be read again.
 */
final class Inbox {
  private static final long LONGEST_NAP_MILLISECONDS = 50;

  final File folder;
  private final File staged;
  private final TakenFiles taken;

  Inbox(File home, TakenFiles taken) throws IOException {
    folder = Disk.folder(new File(home, "inbox"));
    staged = Disk.folder(new File(home, "staged"));
    this.taken = taken;
    moveStaged();
  }

  /** Takes `file` away. The first fingerprint names it. */
  void put(File file, List<String> fingerprints) throws IOException {
    File waiting = new File(staged, fingerprints.get(0));
    Disk.rename(file, waiting);
    try {
      Disk.sync(waiting);
      taken.add(fingerprints);
    } finally {
      moveStaged();
    }
  }

  /** Waits until all is answered, so that what comes next follows it in the log. */
  void drain(Session session) throws IOException, JSONException {
    String blocked = drainIfAble(session);
    if (!blocked.isEmpty())
      throw new IOException(blocked);
  }

  /** Returns what blocks the inbox, if anything. A full phone must still give up its answers. */
  String drainIfAble(Session session) throws IOException, JSONException {
    for (long nap = 1;; nap = Math.min(2 * nap, LONGEST_NAP_MILLISECONDS)) {
      JSONObject status = session.status();
      if (status.getInt("inbox") == 0)
        break;
      if (!status.optString("blocked").isEmpty())
        return status.getString("blocked");
      try {
        Thread.sleep(nap);
      } catch (InterruptedException interrupted) {
        throw new InterruptedIOException();
      }
    }
    // They are copies, and the log has the cause.
    Disk.remove(new File(folder, "refused"));
    return "";
  }

  private void moveStaged() throws IOException {
    for (File file : Disk.list(staged)) {
      if (taken.has(file.getName()))
        Disk.rename(file, new File(folder, file.getName() + ".libs"));
      file.delete();
    }
  }
}
