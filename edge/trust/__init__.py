"""Who may speak to the site: its certificates, its members' logins and the broker's rules."""
