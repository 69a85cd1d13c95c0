package org.libsadapt.android;

import static android.provider.DocumentsContract.Document.COLUMN_DISPLAY_NAME;
import static android.provider.DocumentsContract.Document.COLUMN_DOCUMENT_ID;
import static android.provider.DocumentsContract.Document.COLUMN_LAST_MODIFIED;
import static android.provider.DocumentsContract.Document.COLUMN_MIME_TYPE;
import static android.provider.DocumentsContract.Document.COLUMN_SIZE;
import static android.provider.DocumentsContract.Document.MIME_TYPE_DIR;

import android.content.ContentResolver;
import android.database.Cursor;
import android.net.Uri;
import android.os.ParcelFileDescriptor;
import android.provider.DocumentsContract;
import android.system.ErrnoException;
import android.system.Os;
import android.system.OsConstants;
import android.system.StructStat;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.libsadapt.analyser.Document;

/** A document behind a content provider. Whatever a provider throws becomes an IOException. */
final class ProvidedDocument extends Document {
  private static final String[] COLUMNS = {
      COLUMN_DOCUMENT_ID, COLUMN_DISPLAY_NAME, COLUMN_MIME_TYPE, COLUMN_SIZE, COLUMN_LAST_MODIFIED};

  private final ContentResolver resolver;
  private final Uri uri;

  private ProvidedDocument(
      ContentResolver resolver, Uri uri, String name, boolean isFolder, long size, long modified) {
    super(folderIn(String.valueOf(uri.getLastPathSegment()), name), name, isFolder, size, modified);
    this.resolver = resolver;
    this.uri = uri;
  }

  /** A file that was picked or shared. */
  static Document file(ContentResolver resolver, Uri uri) {
    String name = String.valueOf(uri.getLastPathSegment());
    long modified = 0;
    // Every column, since a provider may throw if it is asked for one that it lacks.
    try (Cursor row = resolver.query(uri, null, null, null, null)) {
      if (row != null && row.moveToFirst()) {
        String shown = row.getString(row.getColumnIndexOrThrow(COLUMN_DISPLAY_NAME));
        name = shown != null ? shown : name;
        int time = row.getColumnIndex(COLUMN_LAST_MODIFIED);
        modified = time < 0 ? 0 : row.getLong(time);
      }
    } catch (RuntimeException nameless) {
      // Some providers answer no query, and still open their files.
    }
    modified = modified > 0 ? modified : dateOfOpenFile(resolver, uri);
    return new ProvidedDocument(resolver, uri, name, false, 0, modified);
  }

  /** The usual provider of shared files gives only a name and a size, but opens the file itself. */
  private static long dateOfOpenFile(ContentResolver resolver, Uri uri) {
    if (!ContentResolver.SCHEME_CONTENT.equals(uri.getScheme()))
      return 0;
    try (ParcelFileDescriptor file = resolver.openFileDescriptor(uri, "r")) {
      StructStat facts = Os.fstat(file.getFileDescriptor());
      // A pipe's time is that of its making.
      return OsConstants.S_ISREG(facts.st_mode) ? 1000 * facts.st_mtime : 0;
    } catch (IOException | ErrnoException | RuntimeException undated) {
      return 0;
    }
  }

  static Document folder(ContentResolver resolver, Uri tree) throws IOException {
    String id = DocumentsContract.getTreeDocumentId(tree);
    List<Document> found = query(resolver, DocumentsContract.buildDocumentUriUsingTree(tree, id));
    if (found.isEmpty())
      throw new IOException("it is gone");
    return found.get(0);
  }

  @Override
  public InputStream open() throws IOException {
    // With a file: address, another app could have this one read its own private files.
    if (!ContentResolver.SCHEME_CONTENT.equals(uri.getScheme())) {
      throw new IOException("it cannot be shared in this way; use Open files");
    }
    try {
      InputStream stream = resolver.openInputStream(uri);
      if (stream == null)
        throw new IOException("its provider has stopped");
      return stream;
    } catch (RuntimeException error) {
      throw new IOException(error.getMessage(), error);
    }
  }

  @Override
  public List<Document> children() throws IOException {
    String id = DocumentsContract.getDocumentId(uri);
    return query(resolver, DocumentsContract.buildChildDocumentsUriUsingTree(uri, id));
  }

  private static List<Document> query(ContentResolver resolver, Uri inTree) throws IOException {
    try (Cursor row = resolver.query(inTree, COLUMNS, null, null, null)) {
      if (row == null)
        throw new IOException("it is gone");
      int[] at = new int[COLUMNS.length];
      for (int i = 0; i < at.length; i++) at[i] = row.getColumnIndexOrThrow(COLUMNS[i]);
      List<Document> documents = new ArrayList<>();
      while (row.moveToNext()) {
        Uri uri = DocumentsContract.buildDocumentUriUsingTree(inTree, row.getString(at[0]));
        boolean isFolder = MIME_TYPE_DIR.equals(row.getString(at[2]));
        String name = row.isNull(at[1]) ? row.getString(at[0]) : row.getString(at[1]);
        documents.add(new ProvidedDocument(
            resolver, uri, name, isFolder, row.getLong(at[3]), row.getLong(at[4])));
      }
      return documents;
    } catch (RuntimeException error) {
      throw new IOException(error.getMessage(), error);
    }
  }
}
