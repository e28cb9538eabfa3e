@echo off
rem Windows: installs Python for this user if it is missing, then hands over to bootstrap.py.
setlocal
set "OWN=%LOCALAPPDATA%\Programs\Python\Python312\python.exe"
set "RECENT=import sys; sys.exit(sys.version_info < (3, 11))"

set PYTHON=py -3
%PYTHON% -c "%RECENT%" >nul 2>&1 && goto run
set PYTHON=python
%PYTHON% -c "%RECENT%" >nul 2>&1 && goto run
set PYTHON="%OWN%"
if not exist "%OWN%" winget install --exact --id Python.Python.3.12 --scope user --silent --accept-package-agreements --accept-source-agreements
if not exist "%OWN%" (
    echo Python could not be installed. Install Python 3.11 or later from python.org, and run this again.
    exit /b 1
)

:run
%PYTHON% "%~dp0bootstrap.py" %*
exit /b %ERRORLEVEL%
