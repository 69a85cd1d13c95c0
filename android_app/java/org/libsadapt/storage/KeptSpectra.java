package org.libsadapt.storage;

import java.io.File;
import java.io.IOException;
import java.util.TreeMap;

/** The latest files' spectra, in the inbox format, each under the id of its first answer. */
public final class KeptSpectra {
  private static final String SUFFIX = ".libs";

  private final File folder;
  private final long limitBytes;
  private final TreeMap<Long, Long> sizes = new TreeMap<>();
  private long bytes;

  public KeptSpectra(File folder, long limitBytes) throws IOException {
    this.folder = Disk.folder(folder);
    this.limitBytes = limitBytes;
    for (File file : Disk.list(folder)) {
      String number = file.getName().replace(SUFFIX, "");
      if (number.matches("[0-9]{1,18}"))
        note(Long.parseLong(number));
    }
  }

  public long limitBytes() {
    return limitBytes;
  }

  /** Where to put a file that `keep` may then take. */
  public File incoming() {
    return new File(folder, "incoming");
  }

  /** Keeps the incoming file, and drops the oldest to make room. */
  public void keep(long id) throws IOException {
    Disk.rename(incoming(), path(id));
    note(id);
    while (bytes > limitBytes && sizes.firstKey() != id) {
      path(sizes.firstKey()).delete();
      bytes -= sizes.pollFirstEntry().getValue();
    }
  }

  public boolean has(long id) {
    return sizes.containsKey(id);
  }

  public File path(long id) {
    return new File(folder, id + SUFFIX);
  }

  private void note(long id) {
    Long replaced = sizes.put(id, path(id).length());
    bytes += sizes.get(id) - (replaced == null ? 0 : replaced);
  }
}
