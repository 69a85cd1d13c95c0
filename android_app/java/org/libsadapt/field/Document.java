package org.libsadapt.field;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** A file or folder of the operator's, as it was when it was listed. The app only reads it. */
public abstract class Document {
  public final String name;
  public final boolean isFolder;
  /** Zero if unknown, as is `modified`, in milliseconds since 1970. */
  public final long size, modified;

  protected Document(String name, boolean isFolder, long size, long modified) {
    this.name = name;
    this.isFolder = isFolder;
    this.size = size;
    this.modified = modified;
  }

  public abstract InputStream open() throws IOException;

  public abstract List<Document> children() throws IOException;
}
