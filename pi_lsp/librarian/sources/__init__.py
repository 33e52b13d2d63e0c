"""Where answers come from: installed packages, Context7, the web and the wiki."""
