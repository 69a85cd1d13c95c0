package org.libsadapt.analyser;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.libsadapt.storage.Journal;

/** All that the app's logic needs of Android. Tests give it a workstation's instead. */
public interface Platform {
  /** A private folder that an update of the app leaves alone. */
  File home();

  /** What starts the runtime, before its arguments. */
  List<String> runtimeCommand();

  /** A file in the APK's assets. */
  InputStream asset(String name) throws IOException;

  /** A folder that the operator once chose. */
  Document folder(String address) throws IOException;

  /** A file that the operator picked or shared. It may be unreadable by now. */
  Document file(String address);

  /** Where the phone last knew itself to be, or null. */
  Position position();

  /** Has an OrderedRetraining run as soon as it can, and again until it has not been stopped. */
  void runOrderedJob();

  /** The process's one journal. */
  Journal journal();

  /** The phone, the app's release and the system's log, for a report. */
  String describe();
}
