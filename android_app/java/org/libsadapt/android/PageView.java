package org.libsadapt.android;

import android.content.Context;
import android.os.Handler;
import android.os.Looper;
import android.view.WindowInsets;
import android.webkit.ValueCallback;
import android.webkit.WebSettings;
import android.webkit.WebView;
import android.webkit.WebViewClient;
import android.widget.FrameLayout;

/** A WebView that shows the app's one page and can reach nothing else. */
final class PageView extends FrameLayout {
  private final Handler main = new Handler(Looper.getMainLooper());
  private WebView web;

  PageView(Context context, Object bridge) {
    super(context);
    web = new WebView(context);
    WebSettings settings = web.getSettings();
    settings.setJavaScriptEnabled(true);
    // The APK's assets stay readable with all three shut.
    settings.setAllowFileAccess(false);
    settings.setAllowContentAccess(false);
    settings.setBlockNetworkLoads(true);
    web.setWebViewClient(new WebViewClient() {
      @Override
      public boolean shouldOverrideUrlLoading(WebView view, String address) {
        return true;
      }
    });
    web.addJavascriptInterface(bridge, "android");
    web.loadUrl("file:///android_asset/page.html");
    addView(web);
  }

  /**
   * From Android 15 the window lies under the bars and the cutout, and a WebView cannot be padded.
   */
  @Override
  public WindowInsets onApplyWindowInsets(WindowInsets insets) {
    setPadding(insets.getSystemWindowInsetLeft(), insets.getSystemWindowInsetTop(),
        insets.getSystemWindowInsetRight(), insets.getSystemWindowInsetBottom());
    return insets.consumeSystemWindowInsets();
  }

  /** The page looks at the watched folder only while it is visible. */
  @Override
  protected void onWindowVisibilityChanged(int visibility) {
    super.onWindowVisibilityChanged(visibility);
    if (web == null)
      return;
    if (visibility == VISIBLE) {
      web.onResume();
    } else {
      web.onPause();
    }
  }

  /** Runs a script in the page, from any thread. `result` may be null. */
  void run(final String script, final ValueCallback<String> result) {
    main.post(new Runnable() {
      @Override
      public void run() {
        if (web != null)
          web.evaluateJavascript(script, result);
      }
    });
  }

  void destroy() {
    removeView(web);
    web.destroy();
    web = null;
  }
}
