package org.libsadapt.protocol;

import java.io.File;
import java.util.Arrays;
import java.util.List;

/**
 * What starts the runtime from the APK's library folder.
 *
 * <p>Android extracts and executes only files named lib*.so, so the GNU libraries are renamed.
 * Once they are preloaded, the loader knows them by the true names inside them.
 */
public final class NativeCommand {
  private static final String RENAMED = "libgnu_";

  private NativeCommand() {}

  public static List<String> of(File folder) {
    String[] names = folder.list();
    StringBuilder preloaded = new StringBuilder();
    for (String name : names == null ? new String[0] : names) {
      if (name.startsWith(RENAMED))
        preloaded.append(name).append(' ');
    }
    return Arrays.asList(new File(folder, "libsadapt_launcher.so").getPath(),
        new File(folder, "libsadapt_loader.so").getPath(), "--inhibit-cache", "--library-path",
        folder.getPath(), "--preload", preloaded.toString().trim(),
        new File(folder, "libsadapt_runtime.so").getPath());
  }
}
